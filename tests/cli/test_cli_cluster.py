import pytest
from commanding import command, states
from support import CASE, EXPECTED

pytestmark = pytest.mark.cluster


def test_a_result_that_stays_in_hdfs_is_shown_and_cleaned(hadoop, cluster):
    options = f"--sogou={CASE / 'sogou'}", "--max-download=1", "--tuning-reducers=2"
    hadoop.run("KeywordCounts", *options)
    path = hadoop.job("KeywordCounts")["hdfs_path"]
    home = path.removesuffix("/output/keyword-counts")
    assert hadoop.results() == {}
    assert set(states(command(hadoop, "status", "KeywordCounts", *options)).values()) == {"current"}
    lines = EXPECTED["keyword-counts"].decode().splitlines(keepends=True)
    assert command(hadoop, "head", "KeywordCounts", "-n", 20) == "".join(lines[:20])

    cluster.hadoop("env", "HADOOP_USER_NAME=lab", "hdfs", "dfs", "-rm", f"{path}/_SUCCESS")
    assert "no longer as it was written" in command(hadoop, "head", "KeywordCounts", fails=True)

    assert f"Would remove {home}\n" in command(hadoop, "clean", "--dry-run")
    assert f"Removed {home}\n" in command(hadoop, "clean")
    assert "hdfs://" not in command(hadoop, "clean", "--dry-run")


def test_the_doctor_passes_a_sound_cluster(hadoop):
    printed = command(hadoop, "doctor")
    assert all(f"ok    {name}" in printed for name in ("HDFS", "YARN", "Python on the nodes"))


def test_the_doctor_finds_a_container_that_cannot_fit(hadoop):
    printed = command(hadoop, "doctor", "--cluster-container-mb=999999", fails=True)
    assert "FAIL  YARN" in printed and "lower `container_mb`" in printed
