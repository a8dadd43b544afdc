"""Finding programs and their main classes, and refusing those that cannot be confined."""

import shutil
import subprocess

import pytest
from checking import write

from workflows.checker.program import Program
from workflows.checker.submissions import find_programs
from workflows.checker.verdict import NoAnswer


def main(name, body="", members=""):
    method = f"public static void main(String[] a) {{ {body} }}"
    return f"class {name} {{ {members} {method} }}"


SOURCE = "\n".join(
    [
        main("TopN", members="static final long TOP = 1L << 40;"),
        main("Shared", members="static final java.util.TreeSet<Long> ALL = null;"),
        main("Tidy", "Helper.tidy();"),
        'class Helper { static void tidy() { new java.io.File("out").delete(); } }',
        main("Web", 'System.out.print("webhdfs://master/out");'),
        main(
            "Paths",
            r'System.out.print("file:///out/" + a.length + " ");'
            r'System.out.print(String.join(" ", "D:\\in", "fs.hdfs.impl", "\0😀".length() + ""));',
        ),
    ]
)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    if not shutil.which("javac"):
        pytest.skip("needs javac")
    folder = tmp_path_factory.mktemp("classes")
    source = write(folder / "All.java", SOURCE)
    subprocess.run(["javac", "-encoding", "UTF-8", source], check=True, timeout=120)
    return {file.name: file.read_bytes() for file in folder.glob("*.class")}


def test_the_main_class_is_the_one_asked_for_stated_named_as_the_job_or_alone(classes):
    stated = classes | {"META-INF/MANIFEST.MF": b"Main-Class: Sha\r\n red\r\n"}
    assert Program(stated, "Paths", "TopN").main == "Paths"
    assert Program(stated, "", "TopN").main == "Shared"
    assert Program(classes, "", "TopN").main == "TopN"
    assert Program({"Web.class": classes["Web.class"]}, "", "TopN").main == "Web"
    for asked in ("", "Helper"):
        with pytest.raises(NoAnswer, match="one of Paths, Shared, Tidy, TopN, Web"):
            Program(classes, asked, "WordCount")


@pytest.mark.parametrize(
    ("name", "reason"), [("Tidy", "Helper calls java.io.File.delete"), ("Web", "webhdfs://master")]
)
def test_what_could_leave_the_scratch_space_is_refused(classes, name, reason):
    with pytest.raises(NoAnswer, match=reason):
        Program(classes, name, "").confined_files()


def test_rewritten_classes_still_run(classes, tmp_path):
    files = Program(classes | {"core-site.xml": b""}, "Paths", "").confined_files()
    assert files.keys() == classes.keys()
    write(tmp_path / "Paths.class", files["Paths.class"])
    printed = subprocess.check_output(["java", "-cp", tmp_path, "Paths"], timeout=60)
    assert printed == b"hdfs:///out/0 /D/in overruled.fs.hdfs.impl 3"


def test_static_state_is_noticed(classes):
    assert Program(classes, "Shared", "").has_static_state
    assert not Program(classes, "TopN", "").has_static_state


def test_a_damaged_class_is_unreadable(classes):
    with pytest.raises(NoAnswer, match=r"TopN\.class is a damaged"):
        Program({"TopN.class": classes["TopN.class"][:99]}, "", "")


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["A.java"], ["top"]),
        (["cn/course/A.java"], ["top"]),
        (["src/main/java/cn/course/A.java"], ["top"]),
        (["a/A.java", "b/cn/course/A.java", "c.jar", ".DS_Store"], ["a", "b", "c.jar"]),
    ],
)
def test_sources_are_told_from_a_folder_of_submissions(files, names, tmp_path):
    for name in files:
        write(tmp_path / "top" / name, "package cn.course;")
    assert [each.name for each in find_programs(tmp_path / "top").submissions] == names
