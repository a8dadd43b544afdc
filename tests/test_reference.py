"""The reference judges the product, so it is itself held to answers known from elsewhere."""

from pathlib import Path

import pytest
import reference

CASE = Path(__file__).parent / "lab-case"
SAMPLE = Path(__file__).parents[2] / "shared" / "samples" / "sogou-2011.utf8"


@pytest.mark.parametrize("expected", sorted(CASE.glob("expected/*")), ids=lambda path: path.stem)
def test_lab_case(expected):
    dataset = reference.datasets[expected.stem]
    files = [path.read_bytes() for path in sorted((CASE / dataset).iterdir())]
    rows, rejected = reference.read(dataset, files)
    assert rejected == []
    assert reference.results[expected.stem](rows) == expected.read_bytes()


@pytest.mark.skipif(not SAMPLE.exists(), reason="the real log cannot be redistributed")
def test_real_log():
    rows, rejected = reference.read("sogou", [SAMPLE.read_bytes()])
    lines = {
        "keyword-records": 1,
        "rank-order-users": 108,
        "morning-searchers": 0,
        "sort-by-rank": 12188,
        "keyword-counts": 1,
        "split-scan": 350,
    }
    assert rejected == []
    assert {name: reference.results[name](rows).count(b"\n") for name in lines} == lines
    assert reference.results["page-views"](rows).endswith(b"\t12188\n")


def test_line_ends_boms_and_blank_lines():
    files = ["\ufeff1\r\n \t\f\r+02\rx\n\ufeff\ufeff -3\t".encode(), b"\n\xff\n"]
    assert reference.read("numbers", files) == ([1, 2, -3], [(0, 4), (1, 2)])


@pytest.mark.parametrize(
    ("dataset", "line"),
    [
        ("sogou", "20110229000000\tu\tk\t1\t1\turl"),
        ("sogou", "00000101000000\tu\tk\t1\t1\turl"),
        ("sogou", "24:00:00\tu\tk\t1\t1\turl"),
        ("sogou", "00:00:60\tu\tk\t1\t1\turl"),
        ("sogou", "00:00:00\t\tk\t1\t1\turl"),
        ("sogou", "00:00:00\tu\tk\t1.0\t1\turl"),
        ("sogou", "00:00:00\tu\tk\t1\t 1\turl"),
        ("sogou", "00:00:00\tu\tk\t1\t1"),
        ("sogou", "00:00:00\tu\tk\t1\t1\turl\t"),
        ("shopping", "1-nobody-b@@k-5"),
        ("shopping", "x-a@b-book-5"),
        ("shopping", "1-a@b-book-"),
        ("shopping", "1-a@b-5"),
        ("numbers", "9223372036854775808"),
        ("numbers", "1_000"),
        ("numbers", "１"),
    ],
)
def test_bad_row(dataset, line):
    assert reference.read(dataset, [line.encode()]) == ([], [(0, 1)])


def test_domain_starts_at_the_last_at_sign_of_the_address():
    rows, _ = reference.read("shopping", [b"1-a-b@c@My-Host.CN-b@@k-5"])
    assert reference.results["email-domains"](rows) == b"@my-host.cn\t1\n"


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("log-totals", {}, "rows\t4\nuids\t3\nkeywords\t3\nurls\t2\n"),
        ("top-keywords", {"top": 2}, "www.a\t2\n\t1\n"),
        ("top-urls", {}, "\t3\nhttp://www.a/\t1\n"),
        ("top-users", {}, "b\t2\n007\t1\na\t1\n"),
        ("hourly-traffic", {}, "07\t3\t2\n23\t1\t1\n"),
        ("clicks-per-user", {}, "1\t2\n2\t1\n"),
        ("rank-profile", {}, "2\t3\n10\t1\n"),
        ("keyword-lengths", {}, "0\t1\n2\t1\n5\t2\n"),
        ("typed-urls", {}, "typed\t2\nfollowed\t1\n"),
    ],
)
def test_profile_worked_by_hand(name, parameters, expected):
    log = (
        "20111230235959\t007\t𠀀é\t10\t1\t\n"
        "20111230070000\tb\twww.a\t2\t1\thttp://www.a/\n"
        "07:59:59\tb\twww.a\t+2\t1\t\n"
        "20111231071500\ta\t\t02\t1\t\n"
    )
    rows, _ = reference.read("sogou", [log.encode()])
    assert reference.results[name](rows, **parameters) == expected.encode()
