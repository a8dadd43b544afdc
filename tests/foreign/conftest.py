"""Someone else's cluster: Hadoop 2.7.3 on Java 8, with default settings and no Python."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]


def student_uid():
    """Ours, so that we can delete what the student writes; never root's."""
    return os.getuid() or 1000


@pytest.fixture(scope="session")
def student_home(tmp_path_factory):
    """The folder that is the client's home and working directory, `/home/student`."""
    home = tmp_path_factory.mktemp("student")
    os.chown(home, student_uid(), -1)
    return home


@pytest.fixture(scope="session")
def compose(tmp_path_factory, student_home):
    """A function that runs `docker compose` on the cluster, which is built and started."""
    micromamba = shutil.which("micromamba")
    assert micromamba, "The foreign cluster gets Java 8 through micromamba: put it on PATH."
    context = shutil.copytree(HERE, tmp_path_factory.mktemp("build") / "context")
    for file in (micromamba, ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(CHECKOUT / file, context)
    variables = {
        "COMPOSE_FILE": str(HERE / "docker-compose.yml"),
        "COMPOSE_PROJECT_NAME": "hadoop-lab-foreign",
        "BUILD_CONTEXT": str(context),
        "STUDENT_HOME": str(student_home),
        "STUDENT_UID": str(student_uid()),
    }

    def compose(*arguments, env=None, check=True, timeout=1200, **options):
        return subprocess.run(
            ["docker", "compose", *arguments],
            env=os.environ | variables | (env or {}),
            check=check,
            timeout=timeout,
            **options,
        )

    try:
        compose("build", "client")  # first and alone: the nodes' image is its first layers
        compose("up", "--build", "--force-recreate", "--wait")
        yield compose
    finally:
        compose("down")


@pytest.fixture(scope="session")
def client(compose):
    """A function that runs a shell command as `student` and returns the finished process."""

    def run(command):
        arguments = ("exec", "-T", "client", "bash", "-c", command)
        return compose(*arguments, check=False, input="", capture_output=True, encoding="utf-8")

    return run


@pytest.fixture
def without_webhdfs(compose):
    """Turns WebHDFS off for one test. HDFS starts empty before that test and after it."""
    restart = ("up", "--force-recreate", "--wait", "head", "node")
    compose(*restart, env={"FOREIGN_WEBHDFS": "false"})
    yield
    compose(*restart)
