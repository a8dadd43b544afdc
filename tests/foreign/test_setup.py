"""The test cluster itself works, and is as unhelpful as the other tests assume."""

import pytest

pytestmark = pytest.mark.foreign_cluster

HADOOP = "$HADOOP_HOME/bin/hadoop"
LIST_HOME = "curl --fail 'head:50070/webhdfs/v1/user/student?op=LISTSTATUS&user.name=student'"


def test_a_streaming_job_runs_and_finds_no_python(client):
    job = client(f"""
        set -e
        echo line | {HADOOP} fs -put - probe.txt
        {HADOOP} jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-2.7.3.jar \
            -input probe.txt -output probe -reducer uniq \
            -mapper 'bash -c "cat; compgen -c python || true"' >&2
        {HADOOP} fs -cat 'probe/part-*'
    """)
    assert job.stdout.split() == ["line"], job.stderr


def test_the_client_can_import_the_project(client):
    imported = client("python -c 'import workflows'")
    assert imported.returncode == 0, imported.stderr


def test_the_student_is_no_superuser(client):
    assert "Permission denied" in client(f"{HADOOP} fs -mkdir /elsewhere").stderr


def test_webhdfs_is_on(client):
    assert "FileStatuses" in client(LIST_HOME).stdout


def test_webhdfs_can_be_turned_off(client, without_webhdfs):
    assert "404" in client(LIST_HOME).stderr
    assert client(f"{HADOOP} fs -touchz empty").returncode == 0
