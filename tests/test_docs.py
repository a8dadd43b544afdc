"""The docs' commands run, their links lead somewhere, and what they quote is in the code."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from support import PORT_VARIABLES, ROOT, free_port

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = ROOT / "examples" / "own_jobs"
RUN, SHOWN = {"sh", "python"}, {"console", "ini", "text"}
NEEDS = {
    "cluster": r"docker |CheckJar|VerifyEngines|--engine[ =]hadoop",
    "internet": r"run\.py|pip install|PackPython",
    "nothing": "",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    """Each code block's language and text. The generated page indents its commands."""
    unnamed = "sh" if page.name == "jobs.md" else ""
    code = (token for token in tokens(page) if token.type in ("fence", "code_block"))
    return [(token.info or unnamed, token.content) for token in code]


def commands(block):
    """An indented line continues a command. Comments are dropped, since they are translated."""
    lines = re.split(r"\n(?=\S)", block.strip())
    return [re.sub(r" {2,}# .*", "", line) for line in lines]


def is_excerpt(language, block):
    return language == "python" and not block.startswith(("import ", "from "))


def script(page, need):
    """The commands, in order, of the page's blocks that have this need."""
    for language, block in blocks(page):
        if language not in RUN or is_excerpt(language, block):
            continue
        if language == "sh":
            steps = commands(block)
        else:  # from a file, since a job's source is part of its fingerprint
            path = shlex.quote(str(EXAMPLES.relative_to(ROOT)))
            steps = [f"printf %s {shlex.quote(block)} >shown.py; PYTHONPATH={path} python shown.py"]
        if need == next(name for name, sign in NEEDS.items() if re.search(sign, "\n".join(steps))):
            yield from steps


def each_script(need):
    """Pages with the same commands, as the two READMEs are, share a run."""
    pages = {}
    for page in PAGES:
        if steps := tuple(script(page, need)):
            pages.setdefault(steps, []).append(page.name)
    return pytest.mark.parametrize("steps", pages, ids=["+".join(each) for each in pages.values()])


@pytest.fixture
def shell(tmp_path):
    """Runs a command in a fresh clone at a tiny scale, which knows of no cluster but its own."""
    clone = tmp_path / "clone"
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
    for name in filter(None, tracked.split("\0")):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    (clone / "luigi.cfg").write_text("[lab]\nscale = 0.001\n")
    foreign = ("COMPOSE_", "HADOOP_", "LUIGI_", "PYTHONPATH")
    folders = [folder for folder in os.get_exec_path() if not shutil.which("hadoop", path=folder)]
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        **{name: str(free_port()) for name in PORT_VARIABLES},
        "COMPOSE_PROJECT_NAME": f"hadoop-lab-docs-{uuid.uuid4().hex[:8]}",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *folders]),
        "PYTHONUTF8": "1",
        # For `run.py tests`. The whole suite would come back here, and .ci/run runs it that way.
        "PYTEST_ADDOPTS": "tests/test_reference.py",
    }

    def run(command, timeout):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=clone,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"

    return run


@each_script("nothing")
def test_commands(steps, shell):
    for command in steps:
        shell(command, timeout=300)


@pytest.mark.slow
@each_script("internet")
def test_commands_that_install(steps, shell):
    for command in steps:
        shell(command, timeout=900)


@pytest.mark.slow
@pytest.mark.cluster
@each_script("cluster")
def test_commands_on_the_compose_cluster(steps, shell):
    try:
        for command in steps:
            shell(command, timeout=1800)  # the first may build the image
    finally:
        shell("docker compose down --volumes --remove-orphans", timeout=300)


@each_page
def test_no_block_escapes_by_its_language(page):
    assert [block for language, block in blocks(page) if language not in RUN | SHOWN] == []


def test_the_readmes_show_the_same_commands():
    english, chinese = (
        [commands(block) for language, block in blocks(ROOT / name) if language == "sh"]
        for name in ("README.md", "README.zh.md")
    )
    assert english and english == chinese


def test_the_jobs_shown_are_in_the_example_files():
    files = [file.read_text("utf-8") for file in EXAMPLES.glob("*.py")]
    code = [block for page in PAGES for block in blocks(page) if block[0] == "python"]
    quoted = [text for language, text in code if is_excerpt(language, text) or "\nclass " in text]
    assert quoted
    assert [text for text in quoted if not any(text in file for file in files)] == []


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = (found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page
def test_relative_links_resolve(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    links = (each.attrs.get("href") or each.attrs.get("src") for each in inline)

    def resolves(link):
        target = page.parent / link.path if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    relative = (link for link in map(urlsplit, filter(None, links)) if not link.scheme)
    assert [link.geturl() for link in relative if not resolves(link)] == []


def test_the_messages_in_troubleshooting_are_in_the_code():
    trees = (ast.parse(file.read_bytes()) for file in ROOT.glob("workflows/**/*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    said = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    tables = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8").partition("## Traps")[0]
    first_cells = re.findall(r"^\|(.*?)\|", tables, re.MULTILINE)
    messages = re.findall("`(.*?)`", "".join(first_cells))
    assert messages
    assert [message for message in messages if message not in said] == []
