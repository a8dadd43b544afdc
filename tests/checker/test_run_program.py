"""RunProgram, and its section of the report."""

import shlex

import luigi
import projects
import pytest
from checking import write, write_all
from projects import COUNTS, TEXT

import workflows

STREAMING = {"mapper.py": projects.MAPPER, "reducer.py": projects.REDUCER}


@pytest.fixture
def text(tmp_path):
    return write_all(tmp_path / "text", TEXT)


def run(lab, program, given, *options, **settings):
    options = f"--program={program}", f"--input={given}", *options
    return lab.run("RunProgram", *options, timeout=900, **settings)


def programs(lab):
    return {each["name"]: each for each in lab.manifest()["programs"]}


def result(lab, name):
    parts = sorted((lab.output / "results" / name).iterdir())
    return "".join(part.read_text("utf-8") for part in parts)


def test_several_programs_make_one_report(local, text, tmp_path):
    run(local, write_all(tmp_path / "stop", projects.STOP_WORDS), text)
    chain = write_all(tmp_path / "chain", projects.CHAIN)
    run(local, chain, text, "--args=-D mapreduce.job.reduces=2", "--name=two")
    script = write(tmp_path / "count.py", projects.MRJOB)
    assert "count: right (4 lines)" in run(local, script, text, "--job=WordCount")
    assert result(local, "stop") == COUNTS
    assert sorted(result(local, "two").splitlines()) == COUNTS.splitlines()
    assert '"the"\t9\n' in result(local, "count")
    found = programs(local)
    assert [len(found["two"][each]) for each in ("parts", "counters", "sources")] == [2, 2, 5]
    page = (local.output / "report.html").read_text("utf-8")
    assert all(f'id="program-{name}"' in page for name in ("stop", "two", "count"))


def test_a_mapper_given_without_its_reducer_is_pointed_out(local, text, tmp_path):
    folder = write_all(tmp_path / "wc", STREAMING)
    assert "To run it with reducer.py" in run(local, folder / "mapper.py", text)
    assert "Only" not in run(local, folder, text)


def test_a_script_that_cuts_at_wide_spaces_is_told_why_it_is_wrong(local, tmp_path):
    text = write(tmp_path / "wide.txt", "大数据\u3000实验 one\n")
    mapper = "import sys\nfor word in sys.stdin.read().split():\n    print(word, 1, sep='\\t')\n"
    folder = write_all(tmp_path / "wc", STREAMING | {"mapper.py": mapper})
    assert "Python's split() cuts text there too" in run(local, folder, text, "--job=WordCount")
    write(text, "大数据 one\n")
    write(folder / "mapper.py", mapper.replace("split()", "split()[:1]"))
    said = run(local, folder, text, "--job=WordCount")
    assert "wc: wrong" in said
    assert "split()" not in said


def test_it_is_current_until_program_or_input_changes(local, text, tmp_path):
    program, notes = write_all(tmp_path / "wc", STREAMING), write(tmp_path / "notes.md", "*one*")
    part = local.output / "results" / "wc" / "part-00000"
    run(local, program, text, f"--notes={notes}")
    made = part.stat().st_mtime_ns
    assert "is current" in run(local, program, text, f"--notes={notes}")
    notes.write_text("*two*")
    run(local, program, text, f"--notes={notes}")
    assert "<em>two</em>" in (local.output / "report.html").read_text("utf-8")
    assert part.stat().st_mtime_ns == made
    write(text / "c.txt", "cat\n")
    run(local, program, text)
    assert result(local, "wc") == COUNTS.replace("cat\t3", "cat\t4")
    write(program / "reducer.py", "1 / 0")
    assert "ZeroDivisionError" in run(local, program, text, fails=True)
    assert not part.exists() and not programs(local)


def test_a_built_in_data_set_is_named_as_the_input(local, tmp_path):
    copy = write_all(tmp_path / "copy", {"map.py": "import sys; sys.stdout.writelines(sys.stdin)"})
    run(local, copy, "numbers", "--scale=0.0001")
    assert len(list(map(int, result(local, "copy").split()))) == 1000


@pytest.mark.cluster
def test_java_on_the_cluster(hadoop, cluster, text, tmp_path, monkeypatch):
    project = projects.alone(map=projects.READS_STOP_WORDS, **projects.ANOTHER_MACHINE)
    program = write_all(tmp_path / "words", project | {"stop.txt": "of\n"})
    assert "Submitted to YARN" in run(hadoop, program, text)
    assert result(hadoop, "words") == COUNTS
    facts = programs(hadoop)["words"]
    assert facts["counters"][0]["Map-Reduce Framework"]["Reduce output records"] == 4
    assert "completed successfully" in facts["console"]
    home = facts["hdfs_path"].removesuffix("/output")
    assert f"hadoop jar words.jar Words {home}/input {home}/output" in facts["commands"]

    monkeypatch.chdir(hadoop.cwd)
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    task = workflows.RunProgram(
        program=program, input=text, engine="hadoop", output_dir=hadoop.output
    )
    assert task.complete() and isinstance(task.output(), luigi.contrib.hdfs.HdfsTarget)
    with task.output().open() as lines:
        assert lines.read() == COUNTS


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.parametrize(
    ("files", "options"),
    [(projects.TWO_IN_TURN, ["--main-class=First,Second"]), (projects.CHAIN, [])],
    ids=["java", "streaming"],
)
def test_a_chain_on_the_cluster_and_its_commands_typed_by_hand(
    hadoop, cluster, text, tmp_path, files, options
):
    run(hadoop, write_all(tmp_path / "chain", files), text, *options)
    assert result(hadoop, "chain") == COUNTS
    facts = programs(hadoop)["chain"]
    script = [
        'cd "$(mktemp -d)" && mkdir results',
        *(f"printf %s {shlex.quote(each)} >{name}" for name, each in (files | TEXT).items()),
        f"hdfs dfs -rm -r {facts['hdfs_path'].removesuffix('/output')}",
        *facts["commands"],
        "cat results/chain/part-*",
    ]
    shell = "env", "HADOOP_USER_NAME=lab", "bash", "-ec", "\n".join(script)
    assert cluster.hadoop(*shell, timeout=900).endswith(COUNTS)
