"""Pack a Python that runs from any folder of a node: on CentOS 7's glibc, and without AVX2."""

import asyncio
import platform
import subprocess
import sys
import tarfile
from importlib import metadata
from pathlib import Path

from workflows import config
from workflows.errors import LabError

_VERSION = "{}.{}".format(*sys.version_info)  # users' jobs are written for this one
_SYSTEM = {"__unix": "0", "__linux": "3.10", "__glibc": "2.17"}
_USED = ("bin/python*", "lib", "ssl")  # the rest is headers, manuals and a linker


def recipe() -> dict[str, list[str]]:
    """What the archive holds. The libraries have the versions that are installed here."""

    def pinned(*names: str) -> list[str]:
        return [f"{name}=={metadata.version(name)}" for name in names]

    for_mrjob = "standard-distutils", "standard-pipes"
    for_luigi = "python-daemon", "python-dateutil", "tenacity", "tornado"
    return {
        "python": [_VERSION, _processor()],
        # Luigi and requests are for a module of the user's that imports `workflows`.
        "resolved": [
            *pinned("hdfs-native", "mrjob", "requests", "six", *for_mrjob, *for_luigi),
            *config.cluster().python_packages.split(),
            f"polars-runtime-compat=={metadata.version('polars')}",
        ],
        # Polars would bring its AVX2 runtime, and the others have no wheel.
        "alone": pinned("polars", "hdfs", "luigi"),
    }


def build(archive: Path, scratch: Path) -> None:
    """conda-forge's Python needs no installing, and pip fetches wheels for another platform."""
    prefix, wanted = scratch / "python", recipe()
    try:
        asyncio.run(_install_python(prefix, scratch / "cache"))
    except Exception as error:
        raise LabError(_cannot_fetch(f"Python from conda-forge: {error}")) from None
    target = f"--target={prefix}/lib/python{_VERSION}/site-packages"
    wheels = [f"--platform=manylinux2014_{_processor()}", "--only-binary=:all:"]
    _pip(target, *wheels, *wanted["resolved"])
    _pip(target, "--no-deps", *wanted["alone"])
    with tarfile.open(archive, "w:gz", compresslevel=2, format=tarfile.GNU_FORMAT) as packed:
        for entry in sorted(found for pattern in _USED for found in prefix.glob(pattern)):
            packed.add(entry, entry.relative_to(prefix))


async def _install_python(prefix: Path, cache: Path) -> None:
    import rattler

    subdir = rattler.Subdir("linux-64" if _processor() == "x86_64" else "linux-aarch64")
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEM.items()
    ]
    packages = await rattler.solve(
        [config.cluster().conda_channel],
        [f"python {_VERSION}.*"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        platforms=[subdir, "noarch"],
        virtual_packages=system,
    )
    await rattler.install(packages, prefix, cache, platform=subdir, show_progress=False)


def _pip(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LabError(_cannot_fetch(f"libraries with pip: {done.stderr.strip()[-600:]}"))


def _processor() -> str:
    is_arm_linux = sys.platform == "linux" and platform.machine() == "aarch64"
    return config.cluster().processor or ("aarch64" if is_arm_linux else "x86_64")


def _cannot_fetch(what: str) -> str:
    return (
        f"The nodes need a Python, and this machine cannot fetch {what}\nRun `luigi --module "
        "workflows PackPython --local-scheduler` on one with internet access, bring the archive "
        "here, and name it as `python_archive` under [cluster] in luigi.cfg."
    )
