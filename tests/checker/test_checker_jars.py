"""CheckJar on the compose cluster."""

import uuid
import zipfile
from pathlib import Path

import pytest
import requests
from checking import counts, table, verdicts, write
from support import CASE, EXPECTED, ROOT

from workflows.checker.workbench import workbench
from workflows.cluster.command import HadoopCommand
from workflows.storage.webhdfs import WebHdfs
from workflows.tasks.suites import HOMEWORK

pytestmark = pytest.mark.cluster

DRIVERS = Path(__file__).with_name("java")
MISTAKES = {
    "RankOrderUsers": ({"rank < 3": "rank <= 3"}, "rank-3-order-3"),
    "MorningSearchers": ({"hour < 9": "hour <= 9"}, "at-090000"),
    "KeywordRecords": ({r'split("\t")': r'split("\\s+")'}, "xianjian-after-a-space"),
    "PageViews": ({r'split("\t")': 'split(" ")'}, "ArrayIndexOutOfBoundsException"),
    "SortByRank": ({"Long.parseLong(fields[3])": "fields[3]", "LongWritable": "Text"}, "rank-10"),
    "TopN": ({"TreeSet": "PriorityQueue", "pollFirst": "poll"}, "2147483647"),
    "EmailDomains": (
        {"new Text(domain)": 'new Text(domain.replace("sohu", "sodu"))'},
        "@sodu.com",
    ),
}


def source(job, changes=None):
    text = (ROOT / "benchmarks" / "java" / f"{job}.java").read_text("utf-8")
    for old, new in (changes or {}).items():
        assert old in text
        text = text.replace(old, new)
    return text


def check(lab, job, jar, *options, **settings):
    return lab.run("CheckJar", f"--job={job}", f"--jar={jar}", *options, timeout=900, **settings)


@pytest.fixture
def top(cluster):
    """A folder in HDFS that holds somebody's data."""
    folder = f"/checker-test-{uuid.uuid4().hex[:8]}"
    names = ("input", "output", "bare", "task")
    cluster.hadoop("hdfs", "dfs", "-mkdir", "-p", *(f"{folder}/{name}" for name in names))
    cluster.hadoop("hdfs", "dfs", "-touchz", *(f"{folder}/{name}/precious" for name in names))
    yield folder
    cluster.hadoop("hdfs", "dfs", "-rm", "-r", "-skipTrash", folder)


@pytest.fixture
def hdfs(cluster):
    return WebHdfs(cluster.url("master", 9870), "lab", lambda url: url)


@pytest.fixture
def hadoop(hadoop):
    """With a name by which its folder in HDFS can be found."""
    hadoop.output = hadoop.output.with_name(uuid.uuid4().hex[:8])
    return hadoop


def is_tidy(hdfs, lab):
    (home,) = hdfs.glob(f"/user/lab/hadoop-lab/{lab.output.name}-*")
    return not hdfs.glob(f"{home}/check")


def driver(name, top):
    return (DRIVERS / name).read_text("utf-8").replace("/TOP", top)


def test_a_class_of_jars_and_sources(hadoop, cluster, hdfs, top, tmp_path):
    handed_in, job = tmp_path / "class", "KeywordCounts"
    course = driver("CourseDriver.java", top).encode("gbk")
    write(handed_in / "张三" / "src" / "cn" / "course" / "CourseDriver.java", course)
    for name, changes in {
        "crash": {
            r'split("\t")': 'split(" ")',
            "Completion(true) ? 0 : 1": "Completion(false) ? 0 : 0",
        },
        "local": {"Job job =": 'new java.io.File("out").delete(); Job job ='},
        "throws": {"Job job =": "String third = args[2]; Job job ="},
        "typo": {"Job job =": "Jbo job ="},
    }.items():
        write(handed_in / name / f"{job}.java", source(job, changes))
    write(handed_in / "damaged.jar", "no jar")
    master = cluster("ps", "--quiet", "master").stdout.strip()
    with workbench(HadoopCommand("hadoop", container=master)) as bench:
        whole = source(job, {".contains(": ".equals("})
        classes = bench.compile({f"{job}.java": whole.encode()})
    with zipfile.ZipFile(handed_in / "whole.jar", "w") as jar:
        for name, content in classes.items():
            jar.writestr(name, content)
    before = hdfs.files(top)

    printed = check(hadoop, job, handed_in, fails=True)

    rows = table(hadoop.output / "checks" / "keyword-counts-jar.csv")
    assert {row["submission"]: row["verdict"] for row in rows} == {
        "crash": "crashed",
        "damaged.jar": "unreadable",
        "local": "refused",
        "throws": "crashed",
        "typo": "not compiled",
        "whole.jar": "wrong",
        "张三": "right",
    }, printed
    assert "java.lang.ArrayIndexOutOfBoundsException" in printed
    assert "MatchMapper.map(KeywordCounts.java:" in printed
    assert "at KeywordCounts.run(KeywordCounts.java:" in printed
    assert "Jbo job" in printed
    assert len(before) == 4 and hdfs.files(top) == before
    assert is_tidy(hdfs, hadoop)


@pytest.mark.slow
@pytest.mark.parametrize("job", [job.__name__ for job in HOMEWORK])
def test_the_boundary_data_passes_each_job_and_exposes_its_mistake(hadoop, job, tmp_path):
    write(tmp_path / "class" / "right" / f"{job}.java", source(job))
    if job in MISTAKES:
        write(tmp_path / "class" / "mistaken" / f"{job}.java", source(job, MISTAKES[job][0]))
    printed = check(hadoop, job, tmp_path / "class", fails=job in MISTAKES)
    found = verdicts(hadoop)
    assert found["right"]["verdict"] == "right", printed
    if job in MISTAKES:
        assert found["mistaken"]["verdict"] == ("crashed" if job == "PageViews" else "wrong")
        assert MISTAKES[job][1] in (hadoop.output / "report.html").read_text("utf-8")
    if job == "SortByRank":
        assert list(counts(found["mistaken"])) == ["out_of_order"]


@pytest.mark.slow
def test_chained_jobs_in_the_old_api_with_local_paths(hadoop, tmp_path):
    file = write(tmp_path / "TwoOldJobs.java", driver("TwoOldJobs.java", "/tmp/checker-test"))
    assert "right" in check(hadoop, "KeywordCounts", file)
    assert "Submitted" not in check(hadoop, "KeywordCounts", file)


@pytest.mark.slow
def test_data_in_hdfs_and_an_argument_template(hadoop, cluster, hdfs, top, tmp_path):
    log = (CASE / "sogou" / "log.txt").read_text("utf-8") + "\na bad row\n"
    cluster.hadoop("hdfs", "dfs", "-put", "-", f"{top}/log.txt", input=log)
    before = hdfs.files(top)
    file = write(tmp_path / "KeywordCounts.java", source("KeywordCounts"))
    options = f"--sogou=hdfs://{top}/log.txt", "--KeywordCounts-keyword=电影"
    check(hadoop, "KeywordCounts", file, *options, "--args=-D keyword=电影 {inputs} {output}")
    uids = set(EXPECTED["split-scan"].splitlines())
    assert verdicts(hadoop)[file.name]["lines"] == len(uids)
    assert hdfs.files(top) == before


@pytest.mark.slow
def test_an_endless_job_is_killed(hadoop, cluster, hdfs, tmp_path):
    endless = source("PageViews", {"String[] fields": "Thread.sleep(999999); String[] fields"})
    file = write(tmp_path / "PageViews.java", endless)
    printed = check(hadoop, "PageViews", file, "--time-limit=45", fails=True)
    assert verdicts(hadoop)[file.name]["verdict"] == "timed out"
    application = printed.partition("/cluster/app/")[2].split()[0]
    url = f"{cluster.url('resourcemanager', 8088)}/ws/v1/cluster/apps/{application}/state"
    assert requests.get(url, timeout=10).json()["state"] in ("KILLED", "KILLING")
    assert is_tidy(hdfs, hadoop)
