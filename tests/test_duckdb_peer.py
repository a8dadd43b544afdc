"""A peer's time counts only if its results are right."""

import subprocess
import sys
from pathlib import Path

import pytest
import reference

CASE = Path(__file__).parent / "lab-case"
PEER = Path(__file__).parents[1] / "benchmarks" / "duckdb_peer.py"


def run_peer(output, names, **options):
    options = {dataset: CASE / dataset for dataset in reference.PARSERS} | options
    flags = [f"--{option}={value}" for option, value in options.items()]
    jobs = [name.title().replace("-", "") for name in names]
    subprocess.run([sys.executable, PEER, *flags, "--output", output, *jobs], check=True)
    return {path.stem: path.read_bytes() for path in output.iterdir()}


def expected(name, files=None, **parameters):
    dataset = reference.datasets[name]
    files = files or [path.read_bytes() for path in sorted((CASE / dataset).iterdir())]
    rows, _ = reference.read(dataset, files)
    return reference.results[name](rows, **parameters)


@pytest.mark.parametrize("name", reference.results)
def test_job_alone(name, tmp_path):
    assert run_peer(tmp_path, [name]) == {name: expected(name)}


def test_all_jobs_together(tmp_path):
    names = reference.results
    assert run_peer(tmp_path, names) == {name: expected(name) for name in names}


@pytest.mark.parametrize("keyword", ["'", ""])
def test_another_keyword(keyword, tmp_path):
    names = ["keyword-records", "morning-searchers", "keyword-counts", "split-scan"]
    results = run_peer(tmp_path, names, keyword=keyword)
    assert results == {name: expected(name, keyword=keyword) for name in names}


def test_gbk_log(tmp_path):
    log = tmp_path / "log.gbk"
    log.write_bytes((CASE / "sogou" / "log.txt").read_text("utf-8").encode("gb18030"))
    results = run_peer(tmp_path / "out", ["sort-by-rank"], sogou=log, encoding="gb18030")
    assert results == {"sort-by-rank": expected("sort-by-rank")}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("top-n", b"7\n" * 2000 + b"-1\n3\n"),
        ("email-domains", b"1-a@b@QQ.com-b@@k-5\n2-7@qq.com-book-6\n"),
        ("top-urls", b"20111230070000\tu\t\t1\t1\t\n"),
    ],
    ids=["repeated numbers", "odd addresses", "empty fields"],
)
def test_input_that_defeats_a_short_cut(name, content, tmp_path):
    data = tmp_path / "data.txt"
    data.write_bytes(content)
    results = run_peer(tmp_path / "out", [name], **{reference.datasets[name]: data})
    assert results == {name: expected(name, [content])}
