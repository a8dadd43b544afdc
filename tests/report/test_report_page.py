"""What the page says, for the output of real runs."""

import copy
import html
import json
import re
import shutil
import tomllib
import tracemalloc
from pathlib import Path

import pytest
from support import CASE, CASE_OPTIONS, EXPECTED, ROOT, Lab

from workflows.report import charts, formats
from workflows.report.language import Language
from workflows.report.page import render

REPORT = ROOT / "workflows" / "report"
CHINESE = tomllib.loads((REPORT / "zh.toml").read_text("utf-8"))


@pytest.fixture(scope="module")
def nineteen(tmp_path_factory):
    """The ten jobs in one run, and the nine in the next."""
    folder = tmp_path_factory.mktemp("nineteen")
    lab = Lab(folder / "output", "local", cwd=folder)
    lab.run("RunAllHomework", *CASE_OPTIONS)
    lab.run("RunLogProfile", *CASE_OPTIONS, "--author=<b>Name</b> 0001")
    return lab


@pytest.fixture
def manifest(nineteen):
    return nineteen.manifest()


def page_of(lab):
    return (lab.output / "report.html").read_text("utf-8")


def section(page, name):
    return re.search(f'<section id="{name}".*?</section>', page, re.DOTALL)[0]


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def only(manifest, name, **changes):
    job = next(job for job in manifest["jobs"] if job["name"] == name)
    return {**manifest, "jobs": [job | changes]}


def charts_of(tmp_path, name, text, columns=("label", "count")):
    (tmp_path / "result").write_bytes(text.encode())
    job = {"name": name, "columns": list(columns), "steps": [{"reduce": ""}], "result": "result"}
    return charts.of_job(tmp_path, job | {"rows_out": text.count("\n"), "question": "How many?"})


def test_every_job_has_its_question_source_and_result(nineteen, manifest):
    page = page_of(nineteen)
    assert len(manifest["jobs"]) == 19
    for job in manifest["jobs"]:
        part = section(page, f"job-{job['name']}")
        assert f"{job['question']} {job['reading']}" in words(part)
        assert "def map(self" in words(part)
        assert f'href="{job["result"]}"' in part
    first_rows = EXPECTED["rank-order-users"].decode().splitlines()[:10]
    assert words(" ".join(first_rows)) in words(section(page, "job-RankOrderUsers"))
    assert "<b>Name</b> 0001" in words(page)
    assert manifest["command"] in words(section(page, "provenance"))


def test_the_profile_has_charts_and_lists_of_users_have_none(nineteen, manifest):
    page = page_of(nineteen)
    names = [job["name"] for job in manifest["jobs"]]
    drawn = [name for name in names if 'class="chart"' in section(page, f"job-{name}")]
    assert drawn == ["EmailDomains", "WordCount", *names[10:]]


def test_the_timeline_keeps_runs_apart(nineteen):
    present, earlier = words(section(page_of(nineteen), "timeline")).split("Kept from an earlier")
    assert "This run" in present and "sogou · 9 jobs" in present and "Intake" not in present
    assert "sogou · 7 jobs" in earlier and "Intake sogou" in earlier


def test_every_phrase_has_its_chinese(manifest):
    own = (REPORT / "templates").glob("*.html")
    phrases = {each for path in own for each in re.findall(r'_\("(.+?)"', path.read_text("utf-8"))}
    phrases |= {job[part] for job in manifest["jobs"] for part in ("question", "reading")}
    phrases |= {title for _, titles in charts.OF_BUILT_IN.values() for title in titles}
    assert {job["name"] for job in manifest["jobs"]} <= CHINESE["titles"].keys()
    assert phrases - CHINESE["phrases"].keys() == set()
    terms = CHINESE["terms"] | CHINESE["columns"]["sogou"]
    assert {name for job in manifest["jobs"] for name in job["columns"]} <= terms.keys()
    for english, chinese in CHINESE["phrases"].items():
        assert set(re.findall("{.*?}", english)) == set(re.findall("{.*?}", chinese))


def test_one_job_in_chinese_on_synthetic_data(local):
    local.run("EmailDomains", "--scale=0.001", "--language=zh")
    page = page_of(local)
    assert page.count('class="job"') == 1
    assert "邮箱域名统计 EmailDomains 合成数据 每个邮箱域名各有多少条购物记录？" in words(
        section(page, "job-EmailDomains")
    )
    prose = words(re.sub("<(style|pre|code).*?</\\1>|tablet pc", "", page, flags=re.DOTALL))
    assert not re.search("[a-z]{2,} [a-z]{2,} [a-z]{2,}", prose)


def test_supplied_data_is_not_called_synthetic(nineteen):
    assert "supplied" in page_of(nineteen) and "synthetic" not in page_of(nineteen).lower()


def test_a_users_job_keeps_its_docstring_and_gets_a_chart(local):
    (local.cwd / "mine.py").write_text(
        "from labjobs import ONE, SHOPPING, Count\n"
        "from workflows import task_for\n"
        "@task_for\n"
        "class Items(Count):\n"
        '    """Which {items} sell <i>best</i>?"""\n'
        "    source = SHOPPING\n"
        '    key = "item"\n'
        "    def map(self, rows):\n"
        '        return rows.select("item", count=ONE)\n'
    )
    local.run("Items", *CASE_OPTIONS, "--language=zh", module="mine")
    part = section(page_of(local), "job-Items")
    assert "Which {items} sell <i>best</i>?" in words(part)
    chart = words(part.partition('class="chart"')[2])
    assert "Which {items} sell <i>best</i>?" in chart and "tablet pc" in chart


def test_empty_input(local):
    (local.cwd / "empty").touch()
    local.run("RunLogProfile", "--sogou=empty")
    local.run("SplitScan", "--sogou=empty")
    for name in ("HourlyTraffic", "RankProfile", "TopUrls", "SplitScan"):
        assert "The result is empty" in section(page_of(local), f"job-{name}")


def test_a_failed_run_gives_each_cause_once_and_keeps_the_rest(local):
    local.run("RunAllHomework", *CASE_OPTIONS[1:], "--sogou=<b>gone", fails=True)
    page = page_of(local)
    assert words(section(page, "failures")).count("<b>gone") == 1
    assert "job-SortByRank" not in page and "job-TopN" in page


def test_results_of_earlier_input_are_named_and_left_out(local):
    log = shutil.copy(CASE / "sogou" / "log.txt", local.cwd)
    local.run("PageViews", f"--sogou={log}")
    shutil.copy(CASE / "sogou" / "log.txt", log)
    local.run("KeywordCounts", f"--sogou={log}")
    assert "computed from other input: PageViews" in page_of(local)
    assert "job-PageViews" not in page_of(local)


def test_jobs_on_different_files_of_one_kind_share_the_report(local):
    for name, content in {"a": "1\nx\n", "b": "2\n3\n", "c": "4\n"}.items():
        (local.cwd / f"{name}.txt").write_text(content)
    (local.cwd / "mine.py").write_text(
        "from labjobs import NUMBERS, Job\nfrom workflows import task_for\n"
        "class All(Job): source = NUMBERS\ntask_for(All)"
    )
    local.environment = {"PYTHONPATH": str(local.cwd)}
    local.run("TopN", "--numbers=a.txt", "--max-bad-rows=0.5")
    for other, rows in (("b.txt", 2), ("c.txt", 1)):
        local.run("All", f"--numbers={other}", module="mine")
        assert "job-TopN" in page_of(local) and "job-All" in page_of(local)
        datasets = local.manifest()["datasets"]
        [first], [second] = (map(datasets.get, local.job(job)["inputs"]) for job in ("TopN", "All"))
        assert (first["location"], first["rows_used"], len(datasets)) == ("a.txt", 1, 2)
        assert (second["location"], second["rows_used"]) == (other, rows)
        assert (local.output / first["rejected_file"]).read_text().endswith("\tx\n")
        assert (local.output / second["rejected_file"]).read_text() == ""


def test_a_result_that_stayed_in_hdfs_and_shared_counters(manifest, tmp_path):
    counters = {"Job Counters ": {"Launched map tasks": 1234}}
    application = {"id": "application_1_2", "url": "http://localhost/app", "counters": counters}
    hadoop = {"uber": False, "version": "3.4.2", "hosts": ["a"], "applications": [application]}
    changes = {"result": None, "hadoop": hadoop, "hdfs_path": "hdfs://master/out/word-count"}
    changed = only(manifest, "WordCount", **changes, shared_with=["TopN"])
    part = words(section(render(changed, tmp_path, "en"), "job-WordCount"))
    assert "stayed in HDFS" in part and "hdfs://master/out/word-count" in part
    assert "application_1_2 · all counters shared Launched map tasks 1,234" in part


def test_a_huge_line_is_not_read(manifest, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(60_000_000)
    tracemalloc.start()
    page = render(only(manifest, "WordCount", result="huge"), tmp_path, "en")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000_000 and len(page) < 40_000
    assert "␀…␀" in page and 'class="chart"' not in page


def test_a_thousand_files_and_splits_keep_the_page_small(nineteen, manifest):
    many = copy.deepcopy(only(manifest, "SplitScan"))
    many["datasets"]["sogou"]["files"] = [
        {"name": f"part-{n}", "bytes": 1 << 30, "form": ""} for n in range(1000)
    ]
    cuts = [[[0, n << 20, (n + 1) << 20]] for n in range(1024)]
    many["jobs"][0]["splits"]["maps"] = cuts + [[[n, 0, 1 << 30]] for n in range(1, 1000)]
    page = render(many, nineteen.output, "en")
    assert len(page) < 60_000
    for said in ("and 988 more", "2,023 map tasks", "too many to draw", "first 8 of 1,000 files"):
        assert said in page


def test_bars_are_the_largest_of_the_whole_result(tmp_path):
    (chart,) = charts_of(tmp_path, "Mine", "".join(f"w{n}\t{n // 2}\n" for n in range(202)))
    assert chart.points[:4] == [("w200", 100), ("w201", 100), ("w198", 99), ("w199", 99)]
    assert len(chart.points) == 10


@pytest.mark.parametrize("text", ["a\t1\nb\t-2\n", "a\t1\nb\t1.5\n", "a\t1\t2\nb\t3\n", "a\t1\n"])
def test_no_chart_unless_there_are_counts_to_compare(tmp_path, text):
    assert charts_of(tmp_path, "Mine", text) == []


def test_a_result_without_column_names_gets_its_chart(tmp_path):
    (chart,) = charts_of(tmp_path, "Classic", '"a"\t1\n"b"\t2\n', columns=())
    assert (chart.label, chart.points) == ("key", [('"b"', 2), ('"a"', 1)])


def test_checks_without_jobs(local):
    (local.cwd / "answer").write_bytes(EXPECTED["top-n"])
    local.run("CheckOutput", "--job=TopN", "--answer=answer", *CASE_OPTIONS)
    assert re.findall('<section id="(.*?)"', page_of(local)) == ["checks", "provenance"]


def test_no_chart_of_a_part(tmp_path):
    (chart,) = charts_of(tmp_path, "Mine", "".join(f"w{n}\t{n}\n" for n in range(200_000)))
    assert (chart.kind, chart.points) == ("too large", [])


def test_a_distribution_shows_its_gaps_and_its_tail(tmp_path):
    (chart,) = charts_of(tmp_path, "RankProfile", "1\t50\n3\t7\n21\t2\n1004\t3\n")
    assert chart.points[:3] == [("1", 50), ("2", 0), ("3", 7)]
    assert chart.points[-2:] == [("20", 0), ("21+", 5)]


def test_hours_without_rows_keep_their_place(tmp_path):
    rows, uids = charts_of(tmp_path, "HourlyTraffic", "07\t9\t4\n", ("hour", "rows", "uids"))
    assert len(rows.points) == 24 and rows.points[6:8] == [("06", 0), ("07", 9)]
    assert uids.points[7] == ("07", 4)


def test_comments_are_translated_and_code_is_not():
    chinese = Language("zh")
    chinese.phrases = {"Two lines.": "两行。", "Why.": "原因。"}
    code = '"""Two\n    lines."""\nx = "Why."  # Why.\n# Mine.'
    marked = formats.highlight(code, chinese.comment)
    assert words(marked) == '"""两行。""" x = "Why." # 原因。 # Mine.'


@pytest.fixture
def old(tmp_path):
    """What the first release wrote for two jobs on Hadoop."""
    shutil.copytree(Path(__file__).with_name("first-release"), tmp_path, dirs_exist_ok=True)
    return json.loads((tmp_path / "run.json").read_bytes())


def test_true_bytes_and_records_come_before_hadoops(old, tmp_path):
    said = words(section(render(old, tmp_path, "en"), "applications"))
    true, _, hadoops = said.partition("Hadoop's counters")
    assert (
        "shopping 0 70,000 2,992,482 numbers 0 100,000 1,098,471 Total 0 170,000 4,090,953" in true
    )
    assert "TopN 10 10 110" in true
    assert "Map input records † 1 " in hadoops and "† Hadoop counts only" in hadoops
    assert "Launched map tasks 1 " in hadoops


def test_counters_are_in_chinese(old, tmp_path):
    said = words(section(render(old, tmp_path, "zh"), "applications"))
    assert "HDFS: 读取字节数 †" in said and "购物日志 读取行数 70,000" in said
    assert not re.search("[A-Za-z]+ [a-z]+ |[A-Z]_[A-Z]", said)


def test_a_retry_gives_its_cause(old, tmp_path):
    old["jobs"][0]["hadoop"]["retried"] = ["Container <b>killed</b>"]
    said = words(section(render(old, tmp_path, "en"), "job-EmailDomains"))
    assert "the second succeeded. Container <b>killed</b>" in said


def test_several_inputs_and_two_of_one_kind(old, tmp_path):
    old["datasets"]["numbers-0123abcd"] = old["datasets"]["numbers"] | {"rows_used": 77}
    old["jobs"][0]["inputs"] = ["shopping", "numbers-0123abcd"]
    page = render(old, tmp_path, "zh")
    said = words(section(page, "job-EmailDomains"))
    assert "70,000 行 · 2.85 MiB 购物日志 77 行 · 1.05 MiB 随机数-0123abcd" in said
    assert "购物日志 生成 上传 随机数-0123abcd MapReduce 邮箱域名统计" in words(
        section(page, "graph")
    )


def test_many_rounds_are_thinned_and_end_with_the_last():
    rounds = [{"rows": 3, "largest": {"moved": 1 / n}} for n in range(1, 101)]
    (chart,) = charts.of_rounds(rounds)
    assert len(chart.points) == 20 and chart.points[-2:] == [("95", 1 / 95), ("100", 0.01)]
    (chart,) = charts.of_rounds([{"rows": n, "largest": {"x": -1.0}} for n in (4, 9)])
    assert (chart.value, chart.points) == ("rows", [("1", 4), ("2", 9)])


def test_highlighting_keeps_code_as_text():
    code = 'if a <b: return "</pre>" # <script>\n<i>'
    marked = formats.highlight(code)
    assert html.unescape(re.sub("</?span[^>]*>", "", marked)) == code + "\n"
    assert set(re.findall("</?([a-z]+)", marked)) == {"span"}


def test_the_docs_name_every_field_of_run_json(manifest):
    documented = set(re.findall("`([a-z_]+)`", (ROOT / "docs" / "run-json.md").read_text("utf-8")))
    parts = [manifest, *manifest["jobs"], *manifest["tasks"], *manifest["datasets"].values()]
    assert {field for part in parts for field in part} - documented == set()
