"""Run the lab or its tests on a machine that has only Python.

    python run.py lab [OPTIONS]      the whole lab; OPTIONS are RunAllHomework's
    python run.py tests [OPTIONS]    the tests that need no Docker; OPTIONS are pytest's

Both first install what they need into .venv, beside this file.
"""

import hashlib
import os
import platform
import re
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# `workflows` comes first, since Luigi alone cannot read a luigi.cfg in every encoding.
PYTEST = "import workflows, pytest; raise SystemExit(pytest.main())"
COMMANDS = {
    "lab": (".", ["-m", "workflows", "run", "RunAllHomework"]),
    "tests": (".[test]", ["-c", PYTEST]),
}


def is_old_linux() -> bool:
    """As old as CentOS 7. NumPy has no wheel for it, and so comes with conda's Python."""
    name, version = platform.libc_ver()
    return name == "glibc" and [int(part) for part in version.split(".")[:2]] < [2, 28]


def constraints() -> str:
    """The pinned versions. On an old Linux, the last before them that has a wheel."""
    pinned = (ROOT / "constraints.txt").read_text("utf-8")
    return re.sub(r"==(?=[0-9])", "<=", pinned) if is_old_linux() else pinned


def lacks_avx2() -> bool:
    """As many virtual machines do. Polars' usual runtime would die of an illegal instruction."""
    processor = Path("/proc/cpuinfo")
    is_known = platform.machine() == "x86_64" and processor.exists()
    return is_known and "avx2" not in processor.read_text().split()


def install(requirement: str) -> None:
    """Once, and again when the dependencies change."""
    wanted = ["-e", requirement, *["polars[rtcompat]"] * lacks_avx2()]
    stated = (ROOT / "pyproject.toml").read_bytes() + f"{constraints()}{wanted}".encode()
    installed = "installed-{}.{}".format(*sys.version_info)
    stamp = VENV / f"{installed}-{hashlib.sha256(stated).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv ...", flush=True)
    if not any(VENV.glob(f"{installed}-*")):
        if any(VENV.glob("installed-*")):
            sys.exit("Another version of Python made .venv. Delete that folder, and run again.")
        venv.create(
            VENV, system_site_packages=is_old_linux(), with_pip=True, symlinks=os.name != "nt"
        )
    (VENV / "constraints.txt").write_text(constraints(), "utf-8")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--prefer-binary", "-c", ".venv/constraints.txt", *wanted], cwd=ROOT):
        sys.exit("Installing failed: see pip's message above.")
    stamp.touch()


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 14):
        sys.exit(f"hadoop-lab needs Python 3.14, and this is {sys.version.split()[0]}.")
    if not arguments or arguments[0] not in COMMANDS:
        sys.exit(__doc__)
    requirement, command = COMMANDS[arguments[0]]
    install(requirement)
    if arguments[0] == "tests":
        os.chdir(ROOT)
        os.environ["PYTHONUTF8"] = "1"
    line = [str(PYTHON), *command, *arguments[1:]]
    if os.name != "nt":
        os.execv(PYTHON, line)  # so that signals reach it
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches it too, and it cleans up
    return subprocess.call(line)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
