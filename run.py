"""Run the lab or its tests on a machine that has only Python.

    python run.py lab [OPTIONS]      the whole lab; OPTIONS are RunAllHomework's
    python run.py tests [OPTIONS]    the tests that need no Docker; OPTIONS are pytest's

Both first install what they need into .venv, beside this file.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMMANDS = {
    "lab": (".", ["luigi", "--module", "workflows", "RunAllHomework", "--local-scheduler"]),
    "tests": (".[test]", ["pytest"]),
}


def install(requirement: str) -> None:
    """Once, and again when the dependencies change."""
    stated = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(stated + requirement.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"Installing into {VENV} ...", flush=True)
    if not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-c", "constraints.txt", "-e", requirement], cwd=ROOT):
        sys.exit("Installing failed: see pip's message above.")
    stamp.touch()


def main(arguments: "list[str]") -> int:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"hadoop-lab needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}.")
    if not arguments or arguments[0] not in COMMANDS:
        sys.exit(__doc__)
    requirement, command = COMMANDS[arguments[0]]
    install(requirement)
    if arguments[0] == "tests":
        os.chdir(ROOT)
    line = [str(PYTHON), "-m", *command, *arguments[1:]]
    if os.name != "nt":
        os.execv(PYTHON, line)  # so that signals reach it
    return subprocess.call(line)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
