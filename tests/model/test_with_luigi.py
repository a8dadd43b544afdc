"""Users' jobs through the command line, and the lab as a neighbour of other pipelines."""

import os
import subprocess
import sys

import psutil
import pytest
from support import CASE, ROOT

HEAD = """
import luigi, polars as pl
from labjobs import *
from workflows import Suite, TopN, task_for
"""


def module(lab, tmp_path, text):
    (tmp_path / "mine.py").write_text(HEAD + text)
    lab.environment = {**lab.environment, "PYTHONPATH": str(tmp_path)}


def luigi_run(lab, *words):
    return subprocess.run(
        [sys.executable, "-m", "luigi", "--module=mine", *words, "--local-scheduler"],
        cwd=lab.cwd,
        env={**os.environ, **lab.environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_a_run_of_other_tasks_is_as_luigi_has_it(local, tmp_path):
    tasks = """
class Prints(luigi.Task):
    def run(self): print("ran")
class Fails(luigi.Task):
    def run(self): 1 / 0
class Needs(luigi.WrapperTask):
    def requires(self): return TopN(numbers="missing")
"""
    module(local, tmp_path, tasks)
    done = luigi_run(local, "Prints")
    assert done.stdout == "ran\n" and "DEBUG" in done.stderr and ":)" in done.stderr
    assert luigi_run(local, "Fails").returncode == 0
    assert luigi_run(local, "Needs").returncode == 1


def test_several_workers_after_the_module_has_run_a_query(local, tmp_path):
    job = """
LEAST = pl.DataFrame({"n": range(99)}).lazy().group_by("n").len().collect().height
class Large(Job):
    source = NUMBERS
    def map(self, rows): return rows.filter(pl.col("number") > LEAST)
task_for(Large)
"""
    module(local, tmp_path, job)
    (tmp_path / "n.txt").write_text("99\n100\n")
    local.run("Large", "--numbers=n.txt", "--workers=2", module="mine", timeout=120)
    assert local.results() == {"large": b"100\n"}


def test_a_map_that_makes_a_hundredfold_of_its_rows_stays_within_the_memory(local, tmp_path):
    job = """
class Explodes(Count):
    source, key = NUMBERS, "copy"
    def map(self, rows):
        copies = rows.select(pl.col("number").cast(str), copy=pl.int_ranges(100)).explode("copy")
        return copies.with_columns(count=ONE)
    def combine(self, pairs): return pairs.group_by("copy").agg(pl.first("number"), pl.sum("count"))
task_for(Explodes)
"""
    module(local, tmp_path, job)
    (tmp_path / "n.txt").write_text("1234567890\n" * 400_000)
    with local.start("Explodes", "--numbers=n.txt", "--tuning-threads=2", module="mine") as process:
        peak, watched = 0, psutil.Process(process.pid)
        while process.poll() is None:
            try:
                peak = max(peak, watched.memory_info().rss)
                process.wait(0.01)
            except subprocess.TimeoutExpired, psutil.NoSuchProcess:
                pass
        assert process.returncode == 0, process.stdout.read()
    assert local.results()["explodes"].startswith(b"0\t400000\n1\t400000\n")
    assert peak < 600 << 20


def test_two_data_sets_that_are_declared_alike_are_one(lab, tmp_path):
    jobs = """
class A(Job): source = Delimited("table", {"n": int})
class B(Job): source = Delimited("table", {"n": int})
class Both(Suite): members = (A, B)
"""
    module(lab, tmp_path, jobs)
    (tmp_path / "t.txt").write_text("1\n")
    lab.run("Both", f"--table={tmp_path / 't.txt'}", module="mine")
    assert lab.results() == {"a": b"1\n", "b": b"1\n"}


def test_two_data_sets_of_one_name_that_differ_are_refused(local, tmp_path):
    jobs = """
class A(Job): source = Delimited("table", {"n": int, "m": int})
class B(Job): source = Delimited("table", {"n": int, "m": int}, separator=",")
class Both(Suite): members = (A, B)
"""
    module(local, tmp_path, jobs)
    printed = local.run("Both", "--table=t.txt", module="mine", fails=True)
    assert "two different data sets are named table" in printed


MISTAKEN_AND_SOUND = """
class Mean(Job):
    source, key = SOGOU, "rank"
    def map(self, rows): return rows.select("rank", pl.col("order").cast(float))
    def reduce(self, pairs): return pairs.group_by("rank").mean()
    combine = reduce
class Constant(Count):
    source, key = SOGOU, "what"
    def map(self, rows): return rows.select(what=pl.lit("x"), count=ONE)
class Both(Suite): members = (Mean, Constant)
"""


def test_a_mistaken_job_is_refused_and_its_neighbour_runs(lab, tmp_path):
    module(lab, tmp_path, MISTAKEN_AND_SOUND)
    printed = lab.run("Both", f"--sogou={CASE / 'sogou'}", module="mine", fails=True)
    assert "Mean failed:\ncombine changes the answer" in printed and "Traceback" not in printed
    assert lab.results() == {"constant": b"x\t1500\n"}


def hadoop_lab(folder, *words):
    command = [sys.executable, "-m", "workflows", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def test_one_short_command_runs_a_file_with_no_task_for(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "helper.py").write_text("FACTOR = 2")
    (tmp_path / "code" / "my_jobs.py").write_text(
        "import polars as pl\nfrom helper import FACTOR\nfrom labjobs import *\n"
        "class Base(Job):\n  plus: int = 0\n"
        "class Twice(Base):\n  source = NUMBERS\n"
        "  def map(self, rows): return rows.select(pl.all() * FACTOR + self.plus)\n"
        "class Misspelt(Twice):\n  keys = 'number'\n"
    )
    (tmp_path / "n.txt").write_text("4\n")
    options = ["--numbers", "n.txt", "--engine", "local"]
    done = hadoop_lab(tmp_path, "run", "code/my_jobs.py", "Twice", "--plus", "1", *options)
    assert done.returncode == 0, done.stderr
    assert hadoop_lab(tmp_path, "head", "code/my_jobs.py", "Twice").stdout == "9\n"
    refused = hadoop_lab(tmp_path, "run", "code/my_jobs.py", "Misspelt", *options)
    assert refused.returncode and "Did you mean `key`" in refused.stderr
    assert "Traceback" not in refused.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["TopM"], "TopN"),
        (["TopN", "--numbers=missing"], "missing"),
        (["missing.py", "Mine"], "no such file"),
        (["random.py", "Mine"], "another name"),
    ],
)
def test_the_short_command_names_a_mistake(tmp_path, words, cause):
    (tmp_path / "random.py").touch() if "random.py" in words else None
    done = subprocess.run(
        [sys.executable, "-P", "-m", "workflows", "run", *words],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr, done.stderr


MINE = "from labjobs import NUMBERS, Job\nclass Mine(Job):\n  source = NUMBERS\n"


@pytest.mark.parametrize(
    ("text", "words", "cure"),
    [
        (MINE, "run Mine", "hadoop-lab run FILE.py Mine"),
        (MINE, "head Mine", "hadoop-lab head FILE.py Mine"),
        (MINE, "run topn", "Did you mean TopN?"),
        (MINE, "run mine.py Other", "The jobs in mine.py: Mine."),
        (MINE, "run mine.py --scale=0.001", "Name the job to run after mine.py: Mine."),
        (MINE.replace("(Job)", ""), "run mine.py Mine", "class Mine(Job):"),
    ],
)
def test_a_job_that_is_not_named_rightly(tmp_path, text, words, cure):
    (tmp_path / "mine.py").write_text(text)
    done = hadoop_lab(tmp_path, *words.split())
    assert done.returncode == 1 and cure in done.stderr, done.stderr
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize(
    ("line", "error"), [("  def map(self, rows)", "SyntaxError"), ("  key = item", "NameError")]
)
def test_a_file_that_does_not_load_shows_only_its_own_lines(tmp_path, line, error):
    (tmp_path / "mine.py").write_text(f"{MINE}{line}\n")
    done = hadoop_lab(tmp_path, "run", "mine.py", "Mine")
    assert done.returncode == 1 and error in done.stderr and "line 4" in done.stderr
    assert done.stderr.count('File "') == done.stderr.count('mine.py", line'), done.stderr


ALL_PATTERNS = """
from patterns import *
class All(Suite):
    members = (LoansWithTitles, ShareOfLongLoans, LoansInOrder, ReadersInTwoParts, Distances)
"""


@pytest.mark.parametrize(
    "tuning", [[], pytest.param(["--tuning-reducers=2"], marks=pytest.mark.slow)], ids=str
)
def test_chained_steps_on_a_small_input_are_one_application(lab, tmp_path, tuning):
    module(lab, tmp_path, ALL_PATTERNS)
    lab.environment["PYTHONPATH"] += os.pathsep + str(ROOT / "examples" / "own_jobs")
    tables = {
        "loans": "Wei\tb1\t7\nAnn\tb2\t30\nWei\tb2\t20\n",
        "books": "b1\tDune\nb2\tEmma\n",
        "roads": "Harbin Jilin\nJilin Dalian\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    options = [f"--{name}={tmp_path / name}" for name in tables]
    printed = lab.run("All", *options, *tuning, module="mine", timeout=900)
    assert lab.results() == {
        "loans-with-titles": b"Wei\tDune\nAnn\tEmma\nWei\tEmma\n",
        "share-of-long-loans": b"Ann\t0.5\nWei\t0.5\n",
        "loans-in-order": b"1\tAnn\tb2\t30\n2\tWei\tb2\t20\n3\tWei\tb1\t7\n",
        "readers-in-two-parts": b"Ann\t1\nWei\t1\n",
        "distances": b"Dalian\t2\nHarbin\t0\nJilin\t1\n",
    }
    parts = [(lab.output / part).read_bytes() for part in lab.job("ReadersInTwoParts")["parts"]]
    assert parts == [b"Ann\t1\n", b"Wei\t1\n"]
    assert [each["unsettled"] for each in lab.job("Distances")["rounds"]] == [1, 1, 0]
    if lab.engine == "hadoop":
        assert (printed.count("Submitted to YARN") == 1) == (not tuning)
    else:
        assert "ran out of rounds" in lab.run(
            "All", *options, "--Distances-rounds=1", module="mine"
        )
