"""Odd files and options give right results, and impossible ones a message and a failure."""

import bz2
import ctypes
import gzip
import os

import pytest
import reference
from scenes import LOG, NUMBERS, contents, dead_port, hdfs_home, refusal, slow_on_hadoop, write
from support import CASE, CASE_OPTIONS, EXPECTED, IS_WINDOWS, ROOT, Lab, posix_only

from workflows import config, inputs
from workflows.storage.folder import OutputFolder

SEARCHES = {
    "KeywordRecords": "keyword-records",
    "MorningSearchers": "morning-searchers",
    "KeywordCounts": "keyword-counts",
    "SplitScan": "split-scan",
}
KEYWORDS = [
    ["", '"it\'s" `id`', "$HOME $(id)", "-100% {0} %s"],
    ["a\\b.*[", " 电 影 ", "--help", "<b>&😀,=;#"],
]


@slow_on_hadoop
def test_a_folder_that_mixes_forms_gives_the_results_of_the_clean_log(lab, tmp_path):
    folder = tmp_path / "搜狗 日志, [2011] 100%"
    lines = LOG.decode().split("\n")
    parts = ["\n".join(lines[at : at + 250]) for at in range(0, 1500, 250)]
    write(folder / "0 干净.txt", parts[0])
    write(folder / "1 windows.txt", parts[1].replace("\n", "\r\n").encode("utf-8-sig"))
    write(folder / "2 国标.txt.gz", gzip.compress(parts[2].encode("gb18030")))
    write(folder / "3 里面" / "wide.txt", parts[3].encode("utf-16"))
    write(folder / "4.bz2", bz2.compress(parts[4].encode()))
    write(
        folder / ("5 {extended}" if IS_WINDOWS else "5 {extended}*"),
        "".join(f"{row}\t2011\t12\t30\t7\n" for row in lines[1250:1500]),
    )
    write(folder / "_SUCCESS", "not data")
    before = contents(folder)
    lab.output = tmp_path / "我的 结果 [1] 100% $x #2"
    lab.run("RunAllHomework", *CASE_OPTIONS, f"--sogou={folder}")
    assert lab.results() == EXPECTED
    assert contents(folder) == before


@pytest.mark.parametrize(
    "keywords", [KEYWORDS[0], pytest.param(KEYWORDS[1], marks=pytest.mark.slow)], ids=["a", "b"]
)
def test_a_keyword_may_hold_any_character(lab, tmp_path, keywords):
    searched = [*(f"x{keyword}y" for keyword in keywords), *SEARCHES, "仙剑奇侠传", "电 影"]
    rows = (
        f"20111230071500\tu{n}\t{text}\t1\t1\thttp://a.cn/\n" for n, text in enumerate(searched)
    )
    log = write(tmp_path / "log.txt", "".join(rows))
    options = [f"--{job}-keyword={word}" for job, word in zip(SEARCHES, keywords, strict=True)]
    lab.run("RunAllHomework", *CASE_OPTIONS, f"--sogou={log}", *options)
    clicks, _ = reference.read("sogou", [log.read_bytes()])
    for name, keyword in zip(SEARCHES.values(), keywords, strict=True):
        assert lab.results()[name] == reference.results[name](clicks, keyword=keyword) != b""


@pytest.mark.cluster
def test_files_in_hdfs_are_read_in_place_or_converted_and_never_changed(
    hadoop, servers, hdfs_folder
):
    lines = LOG.splitlines(keepends=True)
    clean, other = b"".join(lines[:1000]), b"".join(lines[1000:])
    packed = gzip.compress(other.decode().encode("gb18030"))
    servers.put(f"{hdfs_folder}/日志 a/1 干净.txt", clean)
    servers.put(f"{hdfs_folder}/日志 a/2.gz", packed)
    servers.put(f"{hdfs_folder}/日志 a/_SUCCESS", b"not data")
    before = servers.files(hdfs_folder)
    command = ["SortByRank", f"--sogou=hdfs://{hdfs_folder}/日志 a"]
    hadoop.run(*command)
    assert hadoop.results() == {"sort-by-rank": EXPECTED["sort-by-rank"]}
    copies = servers.files(f"{hdfs_home(hadoop)}/input")
    assert [servers.read(path).splitlines() for path in copies] == [other.splitlines()]
    assert "is current" in hadoop.run(*command)
    assert servers.files(hdfs_folder) == before

    changed = clean.replace(b"http", b"HTTP")
    servers.put(f"{hdfs_folder}/日志 a/1 干净.txt", changed)
    hadoop.run(*command)
    rows, _ = reference.read("sogou", [changed, other])
    assert hadoop.results() == {"sort-by-rank": reference.results["sort-by-rank"](rows)}

    missing = f"hdfs://{hdfs_folder}/missing"
    assert missing in refusal(hadoop, "SortByRank", f"--sogou={missing}")


@pytest.mark.cluster
def test_globs_in_hdfs_are_hadoops(cluster, servers, hdfs_folder, tmp_path, monkeypatch):
    def found(pattern):
        files = inputs.locate(f"hdfs://{hdfs_folder}/{pattern}", "hadoop", OutputFolder(tmp_path))
        return [file.short_name for file in files]

    monkeypatch.chdir(ROOT)
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(config.cluster, "folder", f"{hdfs_folder}/lab")
    for name in ("29", "30", "31", "more/32", "lab/output-0123abcd/input/text/words.txt"):
        servers.put(f"{hdfs_folder}/{name}", b"x")
    assert found("{30,31}") == found("3[^2-9]") == ["30", "31"]
    assert found(f"{{2*,more/32}},hdfs://{hdfs_folder}/30") == ["29", "30", "32"]
    assert found("") == ["29", "30", "31", "more/32"]


def test_the_embedded_engine_refuses_a_path_in_hdfs(local):
    assert "--engine hadoop" in refusal(local, "TopN", "--numbers=hdfs:///numbers")


def test_a_missing_input_is_named(lab, tmp_path):
    missing = tmp_path / "没有 this.txt"
    assert str(missing) in refusal(lab, "TopN", f"--numbers={CASE / 'numbers'},{missing}")
    assert lab.results() == {}


def test_the_wrong_kind_of_file_is_named(lab):
    message = refusal(lab, "PageViews", f"--sogou={CASE / 'shopping'}")
    assert "day1.txt" in message and "--shopping" in message


def obey_permissions():
    """Root loses its right to read any file; for other users the calls do nothing."""
    drop_from_bounding_set, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


@posix_only
def test_an_unreadable_input_is_named(lab, tmp_path):
    secret = write(tmp_path / "numbers" / "secret.txt", "1\n")
    secret.chmod(0)
    dropping = obey_permissions if os.geteuid() == 0 else None
    message = refusal(lab, "TopN", f"--numbers={secret.parent}", preexec_fn=dropping)
    assert str(secret) in message and "permission" in message.lower()


def test_an_output_folder_that_cannot_be_made_is_named(local):
    write(local.output, "a file")
    assert repr(str(local.output))[1:-1] in refusal(local, "TopN", NUMBERS)
    assert local.output.read_text() == "a file"


@pytest.mark.parametrize(
    ("task", "option", "named"),
    [
        ("TopN", "--top=0", "--top"),
        ("RunAllHomework", "--TopN-top=ten", "--top"),
        ("MorningSearchers", "--from-hour=10", "--to-hour"),
        ("SplitScan", "--split-size=big", "'big'"),
        ("TopN", "--scale=nan", "--scale"),
        ("TopN", "--engine=spark", "--engine"),
        ("TopN", "--max-bad-rows=5", "--max-bad-rows"),
        ("TopN", "--encoding=klingon", "klingon"),
        ("TopN", "--tuning-reducers=-1", "reducers"),
    ],
)
def test_a_bad_option_value_is_named(local, task, option, named):
    assert named in refusal(local, task, *CASE_OPTIONS, option)
    assert local.results() == {}


def test_hadoop_never_falls_back_when_there_is_no_cluster(tmp_path):
    nothing = {"PATH": str(tmp_path), "HADOOP_HOME": "", "HADOOP_CONF_DIR": ""}
    lab = Lab(tmp_path / "output", "hadoop", tmp_path, nothing)
    assert "no Hadoop cluster" in refusal(lab, "TopN", NUMBERS)
    assert lab.results() == {}


@posix_only
def test_a_cluster_that_does_not_answer_is_named(tmp_path):
    home = tmp_path / "hadoop"
    write(home / "bin" / "hadoop", "#!/bin/sh\necho Connection refused >&2; exit 1\n").chmod(0o755)
    write(home / "share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar", "")
    lab = Lab(tmp_path / "output", "auto", tmp_path, {"HADOOP_HOME": str(home)})
    lab.environment["HADOOP_CONF_DIR"] = str(home / "etc" / "hadoop")
    with dead_port() as port:
        address = f"127.0.0.1:{port}"
        setting = f"<property><name>fs.defaultFS</name><value>hdfs://{address}</value></property>"
        write(home / "etc/hadoop/core-site.xml", f"<configuration>{setting}</configuration>")
        options = [f"--cluster-{name}=http://{address}" for name in ("namenode", "resourcemanager")]
        message = refusal(lab, "TopN", NUMBERS, *options, timeout=30)
    assert address in message
    assert lab.results() == {}
