"""Each kind of data set reads lines as a plain reference does, however they are cut into blocks."""

import json
import pickle
import re
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labjobs import (
    NUMBERS,
    SHOPPING,
    SOGOU,
    SPACES,
    TEXT,
    Delimited,
    FixedWidth,
    Generator,
    JsonLines,
    Lines,
    Pattern,
    format_lines,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
PAIR = {"name": str, "size": int}


def integer(text):
    if not re.fullmatch("[+-]?[0-9]+", text):
        raise ValueError(text)
    return int(text)


def pair(fields):
    name, size = fields
    return name, integer(size)


def items(text):
    return [item.strip(" ") for item in text.split(",") if item.strip(" ")]


def ragged(line):
    _, name, *_, size, _ = line.split("\t")
    return name, integer(size)


def with_list(line):
    name, numbers = line.split("\t") if "\t" in line else (line, "")
    return name, list(map(integer, items(numbers)))


def with_gaps(line):
    size, name = line.split("\t")
    return integer(size) if size else None, name or None


def from_csv(line):
    cell = '"(?:[^"]|"")*"|[^",][^,]*|'
    name, size = re.fullmatch(f"({cell}),({cell})", line).groups()
    return pair(c[1:-1].replace('""', '"') if c[:1] == '"' else c for c in (name, size))


def fixed(line):
    if len(line) < 5:
        raise ValueError(line)
    return line[:2].strip(" "), integer(line[3:5].strip(" "))


def matched(line):
    name, size = re.fullmatch("(.*):([0-9]+)?", line).groups()
    return name, size and int(size)


def shopping(line):
    number, email, item, millis = re.fullmatch("([^-]*)-(.*@.*)-([^-]*)-([^-]*)", line).groups()
    return integer(number.strip(" \t")), email, item, integer(millis.strip(" \t"))


def clicked(line):
    fields = re.fullmatch("([0-2][0-9]:[0-5][0-9]:[0-5][0-9])\t([^\t]+)" + "\t([^\t]*)" * 4, line)
    time, uid, keyword, rank, order, url = fields.groups()
    return time, uid, keyword, integer(rank), integer(order), url


FORMS = {  # the data set, its reference, and some good lines
    "lines": (Lines("a"), lambda line: (line,), [" x\ty "]),
    "tabs": (Delimited("a", PAIR), lambda line: pair(line.split("\t")), ["é\t1", "\t-7"]),
    "spaces": (
        Delimited("a", PAIR, SPACES),
        lambda line: pair(re.findall("[^ \t]+", line)),
        ["é 1", " a \t 7 "],
    ),
    "colons": (Delimited("a", PAIR, "::"), lambda line: pair(line.split("::")), ["a:é::1"]),
    "stripped": (
        Delimited("a", PAIR, ",", quotes=False, strip=True),
        lambda line: pair(field.strip(" ") for field in line.split(",")),
        ['" é , 1', "a,7"],
    ),
    "ragged": (
        Delimited("a", PAIR, positions={"name": 1, "size": -2}, min_fields=4),
        ragged,
        ["\té\t1\t", "1\ta\t\t\t7\t1"],
    ),
    "list": (
        Delimited("a", {"name": str, "sizes": list[int]}, min_fields=1),
        with_list,
        ["a", "é\t", "a\t1, 7,"],
    ),
    "gaps": (Delimited("a", {"size": int | None, "name": str | None}), with_gaps, ["1\ta", "\ta"]),
    "csv": (Delimited("a", PAIR, ","), from_csv, ["a,1", '"a,""é",7', ',"1"']),
    "fixed": (FixedWidth("a", PAIR, {"name": (0, 2), "size": (3, 5)}), fixed, ["é : 1", "aa -7a"]),
    "pattern": (
        Pattern("a", {"name": str, "size": int | None}, "(?P<name>.*):(?P<size>[0-9]+)?"),
        matched,
        ["a:é:1", "a:"],
    ),
    "numbers": (NUMBERS, lambda line: (integer(line.strip(" \t")),), ["1", " +7"]),
    "shopping": (SHOPPING, shopping, ["1-a@a-é-7", "1-a-a@a-1-7"]),
    "sogou": (SOGOU, clicked, ["00:00:01\ta\té\t1\t7\ta", "00:00:07\ta\t\t1\t1\t"]),
}
NOISE = st.lists(st.sampled_from([*'\t ,:"-aé17', "::", '""']), max_size=3).map("".join)


@st.composite
def files(draw, good):
    """Lines that are good, damaged or blank, and their bytes with any line ends and BOMs."""
    lines = draw(st.lists(st.sampled_from(good), max_size=6))
    for _ in range(draw(st.integers(0, 2))):
        line, at = draw(st.sampled_from([*good, ""])), draw(st.integers(0, 20))
        damaged = line[:at] + draw(NOISE) + line[at + draw(st.integers(0, 2)) :]
        lines.insert(draw(st.integers(0, len(lines))), damaged)
    end, marked = draw(st.sampled_from(["\n", "\r\n"])), draw(st.integers(0, 15))
    return lines, [
        ("\ufeff" * (at == marked) + line + end).encode() for at, line in enumerate(lines)
    ]


@pytest.mark.parametrize("form", FORMS)
@seeded
@given(data=st.data())
def test_lines_are_read_as_the_reference_reads_them(form, data):
    dataset, reference, good = FORMS[form]
    lines, encoded = data.draw(files(good))
    rows, bad = [], []
    for number, line in enumerate(lines, 1):
        try:
            rows += [reference(line)] if line.strip(" \t") else []
        except ValueError, AttributeError, LookupError, TypeError:
            bad.append(number)
    parsed = dataset.parse(b"".join(encoded))
    assert parsed.rows.schema == dataset.schema
    assert (parsed.rows.rows(), [row[0] for row in parsed.rejected.rows()]) == (rows, bad)
    assert parsed.lines == len(lines)
    assert [row for line in encoded for row in dataset.parse(line).rows.rows()] == rows

    clean = [line for number, line in enumerate(encoded, 1) if number not in bad]
    only = data.draw(st.sets(st.sampled_from(list(dataset.columns))))
    some = dataset.parse(b"".join(clean), only)
    assert (some.rows.height, some.lines) == (len(rows), len(clean))
    assert some.rows.to_dict(as_series=False) == {
        name: parsed.rows[name].to_list() for name in only
    }
    if form != "pattern":
        again = "".join(f"{dataset.line_of(row)}\n" for row in rows if any(row))
        assert dataset.parse(again.encode()).rows.rows() == [row for row in rows if any(row)]


POSTS = JsonLines(
    "posts", {"user.name": str, "likes": int | None, "share": float, "ok": bool, "tags": list[str]}
)
texts = st.text(max_size=4)
posts = st.tuples(
    texts,
    st.none() | st.integers(-(2**63), 2**63 - 1),
    st.integers(-999, 999).map(lambda number: number / 8),
    st.booleans(),
    st.lists(texts, max_size=2),
)
SOUND = {"user": {"name": "a"}, "share": 1, "ok": True}
NO_POSTS = [
    *("{", "[1]", "null", "{}", json.dumps(SOUND) * 2),
    *(
        json.dumps(SOUND | fault)
        for fault in ({"user": 1}, {"likes": 1.5}, {"ok": 2}, {"tags": "a"}, {"tags": [[]]})
    ),
]


@seeded
@given(st.lists(posts | st.sampled_from(NO_POSTS), max_size=5))
def test_json_lines(rows):
    lines = (row if row in NO_POSTS else POSTS.line_of(row) for row in rows)
    parsed = POSTS.parse("".join(f"{line}\n" for line in lines).encode())
    assert parsed.rows.rows() == [row for row in rows if row not in NO_POSTS]
    assert [row[2] for row in parsed.rejected.rows()] == [row for row in rows if row in NO_POSTS]


def test_json_with_no_required_field_must_still_be_an_object():
    parsed = JsonLines("a", {"size": int | None}).parse(b'{}\n[1]\n{"size"\n{"size": 2}\n')
    assert (parsed.rows.rows(), parsed.rejected["number"].to_list()) == ([(None,), (2,)], [2, 3])


def counting(block):
    return [f"row\t{number}" for number in block.rows()]


def declarations():
    yield from (Delimited("a", PAIR), Delimited("b", PAIR), Delimited("a", PAIR, ","))
    yield from (Delimited("a", {"name": str, "size": kind}) for kind in (float, int | None))
    yield from (Delimited("a", PAIR, **{option: True}) for option in ("strip", "quotes", "header"))
    yield from (Delimited("a", PAIR, positions={"name": 0, "size": at}) for at in (1, -1))
    yield from (Delimited("a", PAIR, bad_rows={"low": pl.col("size") < n}) for n in (0, 1))
    yield from (Delimited("a", PAIR, generator=Generator(counting, {"a": n})) for n in (1, 2))
    yield from (FixedWidth("a", PAIR, {"name": (0, 1), "size": (1, end)}) for end in (2, 3))
    yield from (Pattern("a", PAIR, f"(?P<name>.){mark}(?P<size>.)") for mark in ":;")
    yield from (JsonLines("a", PAIR), Lines("text"), TEXT)


def test_data_sets_are_equal_just_if_declared_alike():
    copies = [pickle.loads(pickle.dumps(dataset)) for dataset in declarations()]
    assert not any(copy.generator for copy in copies)
    for at, dataset in enumerate(declarations()):
        assert [place for place, copy in enumerate(copies) if copy == dataset] == [at]
        assert dataset in set(copies)


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: Delimited("a", {"day": bytes}), "column day must be of type"),
        (lambda: Delimited("a", {"day": int | str}), "column day must be of type"),
        (lambda: Delimited("a", PAIR, ""), "cannot be empty"),
        (lambda: Delimited("a", PAIR, "::", quotes=True), "one character"),
        (lambda: Delimited("a", PAIR, positions={"name": 0}), "each of its columns"),
        (lambda: Delimited("a", PAIR, min_fields=1), "may lack size"),
        (lambda: Delimited("a", PAIR, min_fields=3), "needs positions"),
        (lambda: Delimited("a", PAIR, bad_rows={"low": pl.col("sise") < 0}), "over the columns"),
        (lambda: FixedWidth("a", PAIR, {"name": (0, 2), "size": (3, 3)}), "start, end"),
        (lambda: Pattern("a", PAIR, "(?P<name>.)"), "needs a group"),
        (lambda: Pattern("a", {"name": str}, "(?P<name>.)(?=x)"), "cannot use the pattern"),
        (lambda: Generator(counting, {"../a.txt": 1}), "plain name"),
    ],
)
def test_a_mistaken_declaration_is_named(declare, words):
    with pytest.raises(ValueError, match=words):
        declare()


@pytest.mark.parametrize("render", [counting, lambda block: format_lines("row\t{}", block.rows())])
def test_a_generator_writes_each_file_at_its_scale(render, tmp_path):
    Generator(render, {"a.txt": 70_000, "b.txt": 4}).write(tmp_path, 0.5, 0)
    for name, rows in {"a.txt": 35_000, "b.txt": 2}.items():
        assert (tmp_path / name).read_text() == "".join(f"row\t{n}\n" for n in range(rows))


def test_declaring_loads_no_numpy_and_starts_no_query():
    script = """if True:
        import sys, polars as pl
        pl.LazyFrame.collect = None
        from labjobs import *
        low = {"low": pl.col("a") < 0}
        {Delimited("a", {"a": int}, bad_rows=low).declaration, Pattern("a", {"a": int}, "(?P<a>.)")}
        assert "numpy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
