"""Installed outside the checkout, the `luigi` command works from any folder."""

import subprocess
import sys
import venv

import pytest
from support import CASE_OPTIONS, EXPECTED, ROOT

pytestmark = pytest.mark.slow


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, timeout=900, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_lab(source, tmp_path):
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv" / "bin"
    call(programs / "pip", "install", "--quiet", "-c", ROOT / "constraints.txt", package)

    lab = ["--module", "workflows", "RunAllHomework", "--local-scheduler", "--language=zh"]
    call(programs / "luigi", *lab, *CASE_OPTIONS, cwd=tmp_path)
    results = {file.stem: file.read_bytes() for file in (tmp_path / "output/results").iterdir()}
    assert results == EXPECTED
    call(programs / "hadoop-lab", "head", "TopN", cwd=tmp_path)
