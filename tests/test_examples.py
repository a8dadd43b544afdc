"""The plain mrjob examples, run as a student runs them."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import reference

CASE = Path(__file__).parent / "lab-case"
EXAMPLES = Path(__file__).parents[1] / "examples" / "plain_mrjob"


def settled(name, output):
    """Remove from a job's output only the order that Hadoop leaves open."""
    lines = [line.split(b"\t") for line in output.splitlines()]
    if name == "top-n":
        return lines
    if name == "sort-by-rank":
        return [fields[-1] for fields in lines], sorted(lines)
    if name in ("keyword-records", "morning-searchers"):
        return sorted([uid, *sorted(keywords)] for uid, *keywords in lines)
    return sorted(lines)


@pytest.mark.parametrize("expected", sorted(CASE.glob("expected/*")), ids=lambda path: path.stem)
def test_example_gives_the_expected_result(expected, tmp_path):
    name = expected.stem
    # Hadoop's nodes get the job's own file and no other.
    script = shutil.copy(EXAMPLES / f"{name.replace('-', '_')}.py", tmp_path)
    inputs = CASE / reference.datasets[name]
    command = [sys.executable, script, "--no-conf", "--output-dir", tmp_path / "out", inputs]
    subprocess.run(command, check=True, timeout=60)
    output = b"".join(part.read_bytes() for part in sorted(tmp_path.glob("out/part-*")))
    assert settled(name, output) == settled(name, expected.read_bytes())
