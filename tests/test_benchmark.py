"""The benchmark at a tiny scale: that it works and is fair, not what it measures."""

import json
import os
import re
import subprocess
import sys
from itertools import product
from xml.etree import ElementTree

import pytest
from support import CASE, ROOT, posix_only

from benchmarks import figures, peers
from benchmarks.equality import Answers
from benchmarks.ours import COURSE, PROFILE, Lab
from benchmarks.sections import SECTIONS
from benchmarks.sections.hadoop import jvms_started
from benchmarks.timing import Failed, Pass


def benchmark(folder, sections, jobs, environment=(), timeout=300):
    options = [f"--only={','.join(sections)}", f"--jobs={','.join(jobs)}", f"--output={folder}"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", "--scale=0.001", "--runs=1", *options],
        cwd=ROOT,
        env={**os.environ, **dict(environment)},
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((folder / "results.json").read_bytes())


def rows(results, section):
    return {row["work"]: row for row in results[section]["rows"]}


@posix_only
def test_embedded_sections_are_measured_and_saved_one_by_one(tmp_path):
    first = benchmark(tmp_path, ["embedded"], ["SortByRank", *PROFILE])
    both = benchmark(tmp_path, ["untuned"], ["WordCount"])

    assert both["embedded"] == first["embedded"]
    nine = rows(both, "embedded")["Nine analyses"]
    assert nine["ratio"] == pytest.approx(nine["peer"] / nine["ours"])
    assert rows(both, "embedded")["SortByRank, peak memory"]["ours"] > 20
    tables = (tmp_path / "results.md").read_text("utf-8")
    assert all(f"| {work} |" in tables for section in both for work in rows(both, section))
    chart = "".join(ElementTree.parse(tmp_path / "results.svg").getroot().itertext())
    assert "Nine analyses" in chart


@pytest.mark.slow
def test_line_by_line_programs_give_what_their_usual_runners_give(tmp_path):
    measured = rows(benchmark(tmp_path, ["streaming"], ["WordCount", "SortByRank"]), "streaming")
    assert measured["WordCount as a streaming pair"]["against"] == "madoop"
    assert "mrjob" in measured["SortByRank as an mrjob class"]["against"]


@pytest.mark.slow
def test_the_course_is_measured_against_equal_results(tmp_path):
    results = benchmark(tmp_path, ["course"], ["TopN", *COURSE], timeout=900)
    timed = {(row["work"], row["against"]) for row in results["course"]["rows"] if row["peer"]}
    assert timed == set(product(["RunCourse", "PageRank"], ["DuckDB", "PySpark"]))


@pytest.mark.slow
@pytest.mark.cluster
def test_the_courses_java_gives_our_results(tmp_path, cluster):
    jobs = ["OrderJoin", "InvertedIndex", "PageRank"]
    results = benchmark(tmp_path, ["course-hadoop"], ["TopN", *jobs], cluster.environment, 900)
    assert list(rows(results, "course-hadoop")) == jobs


@posix_only
def test_a_peer_that_answers_another_question_gets_no_time(tmp_path):
    own = {"sogou": CASE / "sogou"}
    lab = Lab(tmp_path / "lab", "local", 0.0001, Answers(), own)
    lab.together(("SplitScan",))
    peers.duckdb(lab, ("SplitScan",))

    shorter = tmp_path / "shorter.txt"
    shorter.write_bytes(b"".join((CASE / "sogou/log.txt").read_bytes().splitlines(True)[:1000]))
    lab.location = lambda dataset: shorter
    with pytest.raises(Failed, match="DuckDB differs from ours in SplitScan"):
        peers.duckdb(lab, ("SplitScan",))


@pytest.mark.parametrize(
    ("job", "ours", "allowed", "wrong"),
    [
        ("WordCount", "a 1,b 2", "b 2,a 1", ["a 2,b 1", "a 1", "a 1,b 2,b 2", "a 1,b 2,,"]),
        ("SplitScan", "a 1,a 1,b 1", "a 1,b 1,a 1", ["a 1,b 1", "a 1,b 1,b 1"]),
        ("KeywordRecords", "u x y ,v z ", "v z ,u y x ", ["x u y ,v z ", "u x ,v z y "]),
        ("SortByRank", "a 10,b 9,c 9", "a 10 ,c 9 ,b 9 ", ["b 9,c 9,a 10", "b 10,a 9,c 9"]),
        ("PageRank", "a 0.150000", "a 0.150001", ["a 0.150002", "b 0.150000"]),
        ("Dedupe", "a,b", "a,b", ["b,a", "a"]),
        ("TopN", "3,2,1", "3 ,2 ,1 ", ["1,2,3", "3,2", "3,2,2,1", ""]),
    ],
)
def test_only_what_hadoop_leaves_open_may_differ(tmp_path, job, ours, allowed, wrong):
    def parts(text):
        """A part file for each line; a space stands for a tab."""
        folder = tmp_path / f"[{text}]"
        folder.mkdir(exist_ok=True)
        (folder / "_SUCCESS").touch()
        for number, line in enumerate(text.split(",")):
            (folder / f"part-{number:05}").write_text(line.replace(" ", "\t") + "\n", newline="")
        return folder

    answers = Answers()
    answers.note_ours("data", job, parts(ours))
    answers.check("The peer", "data", job, parts(allowed))
    for text in wrong:
        with pytest.raises(Failed):
            answers.check("The peer", "data", job, parts(text))


def test_a_verdict_follows_the_median_of_the_pairs():
    ours, peer = [Pass(1), Pass(2), Pass(10)], [Pass(1.9), Pass(20), Pass(19)]
    assert figures.speedup("", ours, "peer", peer, 2).verdict == "missed"
    assert figures.speedup("", ours, "peer", peer, 1.9).verdict == "met"
    assert figures.cost("", peer, "peer", ours, 1.8).verdict == "missed"
    assert figures.speedup("", [Pass(-0.1)], "peer", [Pass(-0.3)], 1).verdict == "too short to tell"
    assert figures.memory("", 601 * figures.MB, 600).verdict == "missed"


@posix_only
def test_a_started_jvm_is_noticed():
    assert jvms_started(["sh", "-c", "hadoop version; true"]) == 1
    assert jvms_started(["true"]) == 0


@pytest.mark.slow
@pytest.mark.cluster
def test_hadoop_sections_are_measured_and_leave_nothing_behind(tmp_path, cluster):
    def folders():
        listing = cluster("exec", "-T", "master", "hdfs", "dfs", "-ls", "-C", home, check=False)
        return set(re.findall(r"/(?:lab-0\.|tmp)\S+", listing.stdout))

    home = "/user/lab/hadoop-lab"
    before = folders()
    others = ("embedded", "course", "course-hadoop", "untuned", "streaming")
    sections = [name for name in SECTIONS if name not in others]
    if not cluster.environment:  # a borrowed cluster's machine gets no second one
        sections.remove("start")
    results = benchmark(tmp_path, sections, ["WordCount"], cluster.environment, timeout=900)

    assert list(results) == sections
    assert rows(results, "hadoop")["A run with nothing to do, JVMs started"]["verdict"] == "met"
    *steps, whole = (row["ratio"] for row in results["gains"]["rows"])
    assert steps[0] * steps[1] * steps[2] == pytest.approx(whole)
    grown = rows(results, "growth")
    assert grown["WordCount on Hadoop, scale 0.01, largest container"]["ours"] > 100
    assert grown["WordCount on Hadoop, scale 0.01, shuffled"]["ours"] > 0
    assert folders() <= before
