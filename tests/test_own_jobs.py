"""The tutorial's examples, and what the job model says to a mistake."""

import os
import sys
from unittest.mock import patch

import luigi
import polars as pl
import pytest
from support import CASE, ROOT

from labjobs import NUMBERS, ONE, SOGOU, Count, Job, LineByLine, Sort
from workflows import config, task_for
from workflows.errors import LabError
from workflows.runs import catalogue
from workflows.testing import run_on

EXAMPLES = ROOT / "examples" / "own_jobs"
DISTINCT = """
from mrjob.job import MRJob
from labjobs import TEXT, LineByLine
from workflows import task_for

class MRDistinct(MRJob):
    seen = 0
    def mapper(self, _, line): yield line, None
    def reducer(self, line, _): self.seen += 1
    def reducer_final(self): yield "lines", self.seen

class Distinct(LineByLine):
    source, mrjob = TEXT, MRDistinct

task_for(Distinct)
if __name__ == "__main__":
    MRDistinct.run()
"""


@pytest.fixture
def own(lab):
    lab.environment = {**lab.environment, "PYTHONPATH": str(EXAMPLES)}
    return lab


def test_a_job_on_one_of_the_labs_data_sets(own):
    own.run("LongSearches", "--longer-than=12", f"--sogou={CASE / 'sogou'}", module="long_searches")
    rows = [
        line.split("\t") for line in (CASE / "sogou/log.txt").read_text("utf-8").split("\n")[:-1]
    ]
    uids = [row[1] for row in rows if len(row[2]) > 12]
    expected = "".join(f"{uid}\t{uids.count(uid)}\n" for uid in sorted(set(uids)))
    assert expected and own.results() == {"long-searches": expected.encode()}
    assert "Who types long keywords" in (own.output / "report.html").read_text("utf-8")


def test_jobs_on_a_new_format_share_a_scan_and_bring_their_sibling_import(own, tmp_path):
    readings = tmp_path / "readings.csv"
    readings.write_bytes((EXAMPLES / "readings.csv").read_bytes() + b"Lhasa,2024-07-02,warm\n")
    own.run("RunWeather", f"--readings={readings}", "--max-bad-rows=0.2", module="weather")
    assert own.results() == {
        "hottest-days": b"Harbin\t30.0\nLhasa\t22.0\nXi'an, east\t37.0\n",
        "stations-by-heat": b"20\t1\n30\t2\n",
    }
    assert own.job("HottestDays")["shared_with"] == ["StationsByHeat"]
    rejected = (own.output / "rejected/readings.tsv").read_text()
    assert rejected.startswith(f"{readings}\t7\tfahrenheit is not a number\t")


def test_an_ordinary_mrjob_class_with_a_combiner_and_two_steps(own, tmp_path):
    (tmp_path / "a.txt").write_text("天气 b 天气\nb 天气\n", "utf-8")
    own.run("CommonestWord", f"--text={tmp_path / 'a.txt'}", module="classic")
    assert own.results() == {"commonest-word": "天气 occurs 3 times\n".encode()}
    assert own.job("CommonestWord")["rows_out"] == 1


def test_an_ordinary_mrjob_class_has_one_reducer_as_on_hadoop(local, tmp_path):
    (tmp_path / "distinct.py").write_text(DISTINCT)
    local.environment = {"PYTHONPATH": str(tmp_path)}
    (tmp_path / "a.txt").write_text("".join(f"{at % 500}\n" for at in range(2000)))
    local.run("Distinct", f"--text={tmp_path / 'a.txt'}", module="distinct")
    assert local.results() == {"distinct": b'"lines"\t500\n'}


def test_an_ordinary_mrjob_class_shows_its_traceback(own, tmp_path):
    source = (EXAMPLES / "commonest_word.py").read_text().replace("word, 1", "word, 1 // 0")
    (tmp_path / "commonest_word.py").write_text(source)
    (tmp_path / "classic.py").write_bytes((EXAMPLES / "classic.py").read_bytes())
    own.environment["PYTHONPATH"] = str(tmp_path)
    printed = own.run("CommonestWord", f"--text={CASE / 'text'}", module="classic", fails=True)
    assert "ZeroDivisionError" in printed and "in split" in printed


def test_a_new_data_set_has_no_generated_form(local):
    local.environment = {"PYTHONPATH": str(EXAMPLES)}
    assert "--readings" in local.run("HottestDays", module="weather", fails=True)


def test_run_on_tries_a_job_on_a_few_rows(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(EXAMPLES), *sys.path])
    from long_searches import LongSearches

    rows = [
        ("20111230000005", "u1", "a rather long keyword", 1, 1, "http://example.com/"),
        ("20111230000006", "u2", "short", 1, 1, "http://example.com/"),
    ]
    assert run_on(LongSearches(longer_than=10), rows) == ["u1\t1"]
    with pytest.raises(ValueError, match="impossible time"):
        run_on(LongSearches(), [("yesterday", *rows[0][1:])])


class Ascending(Sort):
    source = NUMBERS
    key = "number"


class ByTwoKeys(Count):
    source = NUMBERS
    key = ("sign", "digit")

    def map(self, rows):
        return rows.select(sign=pl.col("number").sign(), digit=pl.col("number") % 10, count=ONE)


class ForgetsItsKey(Count):
    source = NUMBERS
    key = "parity"


class LosesItsKey(ByTwoKeys):
    def reduce(self, pairs):
        return super().reduce(pairs).drop("digit")


class CombinerDropsTheKey(ByTwoKeys):
    def combine(self, pairs):
        return pairs.drop("sign")


class ForgetsToReturn(Job):
    source = NUMBERS

    def map(self, rows):
        rows.head(1)


class CannotCut(Job):
    source = NUMBERS

    def blocks_of(self, rows):
        raise ValueError


class Collects(Job):
    source = NUMBERS

    def map(self, rows):
        return rows.collect().filter(pl.col("number") < 5)


class limits(luigi.Config):
    most = luigi.IntParameter(5)


def most():
    return limits().most


def test_an_mrjob_class_that_its_file_never_runs_is_refused(tmp_path, monkeypatch):
    (tmp_path / "silent.py").write_text("from mrjob.job import MRJob\nclass MRSilent(MRJob): pass")
    monkeypatch.syspath_prepend(tmp_path)
    from silent import MRSilent

    with pytest.raises(TypeError, match=r"MRSilent.run\(\)"):
        task_for(type("Silent", (LineByLine,), {"source": NUMBERS, "mrjob": MRSilent}))


def test_a_parameter_may_have_the_name_of_a_luigi_config():
    class Limited(Job):
        source = NUMBERS
        limits: int = 1

        def map(self, rows):
            return rows.head(self.limits)

    with patch.dict(catalogue.JOBS):
        assert task_for(Limited)(limits=3).request.job == Limited(limits=3)


def test_a_step_may_return_a_collected_frame():
    assert run_on(Collects(), ["4", "5"]) == ["4"]


def test_a_sort_spans_all_64_bit_keys():
    numbers = [2**63 - 1, -(2**63), 0, -17, 16, -16, 15, 2**40, -1]
    assert run_on(Ascending(), map(str, numbers)) == list(map(str, sorted(numbers)))


def test_a_key_of_two_columns():
    assert run_on(ByTwoKeys(), ["12", "-8", "2", "5"]) == ["-1\t2\t1", "1\t2\t2", "1\t5\t1"]


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (ForgetsItsKey(), "parity"),
        (CombinerDropsTheKey(), r"map returns \['sign'\], but combine does not"),
        (ForgetsToReturn(), "map must return a frame, not NoneType"),
        (CannotCut(), "CannotCut failed"),
        (LosesItsKey(), r"without the key \['digit'\].*format_rows"),
    ],
)
def test_a_mistake_in_a_step_is_named(job, cause):
    with pytest.raises(RuntimeError, match=cause):
        run_on(job, ["1"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "source must be a data set"),
        ({"source": SOGOU, "key": "uid"}, "needs a reduce method"),
        ({"source": SOGOU, "__annotations__": {"seed": int}, "seed": 1}, "cannot use the name"),
        ({"source": SOGOU, "__annotations__": {"words": tuple}, "words": ()}, "must be a str, int"),
    ],
)
def test_a_mistake_in_a_definition_is_named(body, cause):
    with pytest.raises(TypeError, match=cause):
        task_for(type("Mistaken", (Job,), body))


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        (lambda _, rows: rows.head(limits().most), "limits"),
        (lambda _, rows: rows.head(most()), "limits"),
        (lambda _, rows: config.tuning(), "tuning"),
    ],
)
def test_a_job_that_reads_luigis_settings_is_refused(method, settings):
    with pytest.raises(LabError, match=f"settings `{settings}`"):
        run_on(type("Mistaken", (Job,), {"source": NUMBERS, "map": method})(), [])


def test_an_edit_that_pythons_bytecode_cache_misses_is_not_taken_for_done(local, tmp_path):
    module = tmp_path / "long_searches.py"
    module.write_bytes((EXAMPLES / module.name).read_bytes())
    local.environment = {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": ""}
    command = {"task": "LongSearches", "module": "long_searches"}
    (tmp_path / "luigi.cfg").write_text(f"[lab]\nsogou = {CASE / 'sogou'}\n")
    local.run(**command)
    before, saved = local.results(), module.stat()
    module.write_bytes(module.read_bytes().replace(b"() > self", b"() < self"))
    os.utime(module, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert "Python did not notice" in local.run(**command, fails=True)
    local.run(**command)
    assert local.results() != before
