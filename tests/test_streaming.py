"""The mrjob adapter on mrjob's own local runner, which sorts and splits lines as Hadoop does."""

import pickle
import shutil

import pytest
import reference
from support import CASE, DATASETS, EXPECTED, posix_only

from labjobs.runtime.orders import REPORTS, SIDE_FILES, Assignment
from labjobs.runtime.plan import InputFile, Scan, packed
from labjobs.runtime.reports import TaskReport
from labjobs.runtime.schedule import Schedule
from labjobs.runtime.streaming import PlanJob
from workflows.engines.hadoop_stages import orders_for
from workflows.engines.planning import plan_for
from workflows.engines.sizing import Tasks
from workflows.results.gather import gather
from workflows.tasks.suites import HOMEWORK, PROFILE


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@posix_only  # as Hadoop's nodes are
def test_one_reducer_runs_all_the_later_stages_of_all_jobs(tmp_path):
    jobs = [job() for job in (*HOMEWORK, *PROFILE)]
    scans = {
        name: Scan(
            name,
            [InputFile(f.name, str(f), f.stat().st_size) for f in sorted((CASE / name).iterdir())],
        )
        for name in DATASETS
    }
    schedule = Schedule(plan_for(jobs, scans, partitions=5).plan)
    inputs = [task for scan in scans.values() for task in packed(scan.splits(30_000), 30_000)]
    assignments = [Assignment(inputs[::2], []), Assignment(inputs[1::2], [])]
    orders = orders_for(schedule, schedule.next_stage(), Tasks(True, 30_000, 1, 2, [], assignments))
    (tmp_path / "orders").write_bytes(pickle.dumps(orders))
    (tmp_path / "assignments").write_text("0\n1\n")

    options = ["--runner=local", "--no-conf", "--no-bootstrap-mrjob", "--num-cores=2"]
    options += [f"--orders={tmp_path / 'orders'}", f"--output-dir={tmp_path / 'output'}"]
    with PlanJob([*options, str(tmp_path / "assignments")]).make_runner() as runner:
        runner._num_reducers = lambda step: 0.5  # it starts two for each
        runner.run()
        assert runner.counters()[0]["Lab rows"]["sogou rows read"] == 1500

    for side_files in tmp_path.glob(f"output/**/{SIDE_FILES}"):
        shutil.copytree(side_files, tmp_path / "parts", dirs_exist_ok=True)
    handed_in = (tmp_path / "parts" / REPORTS).iterdir()
    reports = [
        TaskReport.from_json(line) for f in handed_in for line in f.read_bytes().splitlines()
    ]
    assert {report.stage for report in reports} == {0, 1, 2}
    log = reference.read("sogou", [(CASE / "sogou/log.txt").read_bytes()])[0]
    for name in (job.result_name() for job in jobs):
        gather(tmp_path / "parts" / name, tmp_path / name)
        expected = EXPECTED.get(name) or reference.results[name](log)
        assert (tmp_path / name).read_bytes() == expected, name
