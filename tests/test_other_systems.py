"""The README's commands on the systems that students have, as nearly as Linux can stand in."""

import json
import os
import shutil
import ssl
import subprocess
import uuid
from pathlib import Path

import pytest
from support import DATASETS, EXPECTED, ROOT, Lab, posix_only

pytestmark = [pytest.mark.slow, posix_only]

WINDOWS_PYTHON = ROOT.parent / "shared" / "tools" / "windows-python"  # Windows' own, under Wine
PYTHON = f"python={(ROOT / '.python-version').read_text().strip()}"
# That tool's Python is too old, and so only starts ours.
START = """
import os, subprocess, sys
python, folder, *arguments = sys.argv[1:]
python = os.path.abspath(python)
os.environ["PATH"] = os.pathsep.join([python, python + "/Library/bin", os.environ["PATH"]])
os.environ["PIP_USE_DEPRECATED"] = "legacy-certs"  # checks by PIP_CERT: Wine's own store fails
sys.exit(subprocess.call([python + "/python.exe", *arguments], cwd=folder))
"""
DATA = [f"--{name}=tests/lab-case/{name}" for name in DATASETS]
# With the second code page, only the tests that read, write or print text by it.
OF_TEXT = ["tests/cli", "tests/intake", "tests/test_lab.py", "tests/test_luigi_cfg.py"]


def call(*command, timeout=900, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, errors="replace", timeout=timeout, **options
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "大数据 实验"
    call("git", "clone", "--quiet", ROOT, folder)
    yield folder
    shutil.rmtree(folder / ".venv", ignore_errors=True)


def conda(prefix, *packages, **variables):
    command = "micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages
    call(*command, env=os.environ | variables)


def results(clone):
    return Lab(clone / "output", "local", clone).results()


@pytest.mark.skipif(not WINDOWS_PYTHON.exists(), reason="GitHub's jobs have a real Windows")
@pytest.mark.parametrize(
    ("locale", "tests"), [("en_US.UTF-8", []), ("zh_CN.UTF-8", OF_TEXT)], ids=["1252", "936"]
)
def test_windows(clone, locale, tests):
    conda(clone.parent / "python", "--platform=win-64", PYTHON)
    shutil.rmtree(clone.parent / "python" / "lib", ignore_errors=True)  # Wine takes it for Lib
    python = WINDOWS_PYTHON, "-c", START, "python", clone.name
    place = {"cwd": clone.parent, "env": {**os.environ, "WINDOWS_LOCALE": locale}}
    (clone / "luigi.cfg").write_text("[lab]\r\nauthor = 王小明\r\n", "utf-8-sig")
    call(*python, "run.py", "lab", *DATA, **place)
    assert results(clone) == EXPECTED
    assert json.loads((clone / "output" / "run.json").read_bytes())["author"] == "王小明"
    call("git", "checkout", "luigi.cfg", cwd=clone)  # bare `luigi` cannot read the other
    call(*python, "run.py", "tests", "-q", *tests, timeout=3600, **place)


@pytest.fixture
def centos_7(tmp_path):
    """Runs conda-forge's Python on nothing but CentOS 7's C library, with no AVX2 to be seen."""
    prefix, image = tmp_path / "conda", f"hadoop-lab-centos-{uuid.uuid4().hex[:8]}"
    packages = PYTHON, "numpy", "libstdcxx", "sysroot_linux-64=2.17"
    conda(prefix, *packages, CONDA_OVERRIDE_GLIBC="2.17")
    system = prefix / "x86_64-conda-linux-gnu" / "sysroot"
    for library in ("libz.so.1", "libgcc_s.so.1", "libstdc++.so.6"):  # a wheel counts on these
        shutil.copy(prefix / "lib" / library, system / "lib64")
    call("tar", "-C", system, "-cf", tmp_path / "system.tar", ".")
    call("docker", "import", tmp_path / "system.tar", image)
    (tmp_path / "cpuinfo").write_text(Path("/proc/cpuinfo").read_text().replace(" avx2", ""))
    shutil.copy(ssl.get_default_verify_paths().cafile, tmp_path / "certificates")
    options = [
        *("--rm", "--network=host", f"--user={os.getuid()}", "--tmpfs=/tmp:exec"),
        *(f"--volume={tmp_path}:{tmp_path}", f"--volume={tmp_path}/cpuinfo:/proc/cpuinfo"),
        *(f"--env=PIP_CERT={tmp_path}/certificates", f"--env=HOME={tmp_path}", "--env=USER=me"),
    ]

    def run(folder, *arguments, python=prefix / "bin" / "python"):
        return call("docker", "run", *options, f"--workdir={folder}", image, python, *arguments)

    yield run
    call("docker", "rmi", image)


def test_centos_7(clone, centos_7, local):
    centos_7(clone, "run.py", "lab", *DATA)
    assert results(clone) == EXPECTED
    seen = "import platform, polars._plr as plr; print(*platform.libc_ver(), plr.__file__)"
    printed = centos_7(clone, "-c", seen, python=clone / ".venv" / "bin" / "python")
    assert "glibc 2.17" in printed and "_polars_runtime_compat" in printed

    centos_7(clone, "run.py", "lab", "--scale=0.01")  # its older NumPy must draw the same numbers
    local.run("RunAllHomework", "--scale=0.01")
    assert results(clone) == local.results()
