"""What the first release stored opens whole, and the programs of its docs still run."""

import dataclasses
import os
import shutil
import subprocess
import sys

import pytest
from support import CASE, CASE_OPTIONS, EXPECTED, ROOT

COMMIT = "dca4faa"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", "--format=zip", f"--output={folder / 'all.zip'}", COMMIT]
    if not shutil.which("git") or subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.skip("this checkout has no history")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", "all.zip", "."], cwd=folder, check=True)
    options = folder / "workflows" / "tasks" / "options.py"  # has a type that needs Luigi 3.8
    options.write_bytes(options.read_bytes().replace(b"Parameter[Any]", b"Parameter"))
    return folder


def with_path(lab, folder):
    """PYTHONSAFEPATH keeps the current folder, which may be this checkout, off the path."""
    settings = {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}
    return dataclasses.replace(lab, environment={**lab.environment, **settings})


def test_its_output_folder_keeps_its_results_and_is_brought_up_to_date(lab, release):
    with_path(lab, release).run("RunAllHomework", *CASE_OPTIONS)
    before = lab.manifest()
    assert before["versions"]["hadoop-lab"] == "0.1.0"

    lab.run("RankProfile", f"--sogou={CASE / 'sogou' / 'log.txt'}")
    assert EXPECTED.items() < lab.results().items()
    kept = {job["name"]: job for job in lab.manifest()["jobs"]}
    assert all(job.items() <= kept[job["name"]].items() for job in before["jobs"])
    assert "job-SortByRank" in (lab.output / "report.html").read_text("utf-8")
    assert lab.chore("head", "TopN") == EXPECTED["top-n"].decode()

    lab.run("RunAllHomework", *CASE_OPTIONS)
    assert EXPECTED.items() < lab.results().items()
    assert not (lab.output / "edited").exists()
    lab.chore("clean")
    assert not any(lab.output.iterdir())


@pytest.mark.cluster
def test_its_results_in_hdfs_can_be_read_though_their_parts_are_each_in_order(hadoop, release):
    options = ["--max-download=1", "--tuning-reducers=3", *CASE_OPTIONS]
    with_path(hadoop, release).run("RankOrderUsers", *options)
    assert not hadoop.results()
    assert hadoop.chore("head", "RankOrderUsers", "-n999") == EXPECTED["rank-order-users"].decode()


def test_its_examples_give_the_same_results(local, release, tmp_path):
    examples = release / "examples" / "own_jobs"
    old = with_path(local, f"{release}{os.pathsep}{examples}")
    new = with_path(dataclasses.replace(local, output=tmp_path / "new"), examples)
    for lab in (old, new):
        lab.run("LongSearches", "--longer-than=8", *CASE_OPTIONS, module="long_searches")
        lab.run("RunWeather", f"--readings={examples / 'readings.csv'}", module="weather")
        lab.run("CommonestWord", *CASE_OPTIONS, module="classic")
    assert len(old.results()) == 4 and all(old.results().values())
    assert new.results() == old.results()
