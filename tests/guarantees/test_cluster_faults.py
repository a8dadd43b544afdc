"""A cluster that cannot work is named in seconds, and one that restarts does no harm."""

import os

import pytest
from scenes import NUMBERS, SUBMITTED, Servers, ask, ending, refusal, running, wait_until
from support import EXPECTED

pytestmark = [pytest.mark.cluster, pytest.mark.parametrize("lab", ["hadoop"], indirect=True)]
PATIENCE = 30  # seconds after which a run counts as hanging
FREEZE_NODEMANAGER = "kill -STOP $(grep -l '[.]NodeManager' /proc/[0-9]*/cmdline | cut -d/ -f3)"


@pytest.fixture
def breakable(cluster, flags):
    """The tests' own cluster, which is mended afterwards."""
    if "COMPOSE_PROJECT_NAME" in os.environ:
        pytest.skip("this would break a cluster that the tests did not start")
    yield cluster
    cluster("up", "--wait")
    wait_until(lambda: can_work(cluster))


def running_nodes(cluster):
    url = f"{Servers(cluster).yarn}/ws/v1/cluster/nodes?states=RUNNING"
    return (ask("GET", url).json()["nodes"] or {}).get("node", [])


def can_work(cluster):
    return not cluster("exec", "-T", "worker", "healthy", "worker", check=False).returncode


def test_a_container_that_can_never_fit_is_named(lab):
    message = refusal(lab, "TopN", NUMBERS, "--cluster-container-mb=999999", timeout=PATIENCE)
    assert "999999 MB can never fit" in message


@pytest.mark.slow
def test_safe_mode_is_named(lab, breakable):
    breakable.hadoop("hdfs", "dfsadmin", "-safemode", "enter")
    try:
        assert "safe mode" in refusal(lab, "TopN", NUMBERS, timeout=PATIENCE)
    finally:
        breakable.hadoop("hdfs", "dfsadmin", "-safemode", "leave")
    lab.run("TopN", NUMBERS)
    assert lab.results() == {"top-n": EXPECTED["top-n"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("service", "role"),
    [("worker", "NodeManager"), ("resourcemanager", "ResourceManager"), ("master", "NameNode")],
)
def test_a_stopped_service_is_named(lab, breakable, service, role):
    breakable("stop", service)
    assert role in refusal(lab, "TopN", NUMBERS, timeout=PATIENCE)


@pytest.mark.slow
def test_a_cluster_whose_nodemanager_is_lost_is_named(lab, breakable):
    """It is frozen, since the container ends with it. Its DataNode runs on."""
    breakable("exec", "-T", "worker", "bash", "-c", FREEZE_NODEMANAGER)
    try:
        wait_until(lambda: not running_nodes(breakable))
        assert "no running NodeManager" in refusal(lab, "TopN", NUMBERS, timeout=PATIENCE)
    finally:
        breakable("restart", "worker")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "tuning"),
    [
        (["restart", "worker"], []),
        (["restart", "worker"], ["--tuning-split-size=1MB"]),
        (["restart"], []),
        (["stop", "worker"], []),
    ],
    ids=["worker restarts", "worker restarts under a spread job", "all restart", "worker stops"],
)
def test_a_fault_in_mid_job_ends_in_the_right_result_or_a_failure_that_a_rerun_mends(
    lab, breakable, flags, fault, tuning
):
    command = ["Waits", NUMBERS, f"--flags={flags}", *tuning]
    right = {"waits": EXPECTED["top-n"]}
    with running(lab, *command, module="troubled_jobs") as process:
        flags.wait_for("reached", process)
        breakable(*fault)
        if "restart" in fault:
            breakable("up", "--wait")
        flags.set("open")
        status, printed = ending(process)
    assert "Traceback" not in printed, printed
    assert lab.results() == ({} if status else right)
    assert ("Error: " in printed) == bool(status), printed

    breakable("up", "--wait")
    lab.run(*command, module="troubled_jobs")
    assert lab.results() == right


@pytest.mark.slow
def test_hdfs_keeps_its_data_through_down_and_up_and_a_wiped_one_is_filled_again(lab, breakable):
    lab.run("TopN", NUMBERS)
    breakable("down")
    breakable("up", "--wait")
    (lab.output / "results" / "top-n.tsv").unlink()
    assert SUBMITTED not in lab.run("TopN", NUMBERS)
    assert lab.results() == {"top-n": EXPECTED["top-n"]}

    breakable("down", "--volumes")
    breakable("up", "--wait")
    assert SUBMITTED in lab.run("TopN", NUMBERS)
    assert lab.results() == {"top-n": EXPECTED["top-n"]}
