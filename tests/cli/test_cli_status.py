from commanding import NUMBERS, OWN_JOBS, command, plain, snapshot, states
from support import CASE_OPTIONS


def test_before_any_run_all_is_due_and_nothing_is_written(local):
    found = states(command(local, "status", "--scale", "0.001"))
    assert len(found) == 4 + 10 + 2 and set(found.values()) == {"would run not made yet"}
    assert not local.output.exists()


def test_it_names_what_a_change_makes_due(local):
    local.run("RunAllHomework", *CASE_OPTIONS)
    assert set(states(command(local, "status", *CASE_OPTIONS)).values()) == {"current"}

    (local.output / "results" / "word-count.tsv").write_text("edited")
    before = snapshot(local.output)
    found = states(command(local, "status", "RunAllHomework", "--TopN-top", "3", *CASE_OPTIONS))
    due = {step: state for step, state in found.items() if state != "current"}
    assert due.pop("TopN") == "would run parameters changed"
    assert due.pop("WordCount") == "would run results/word-count.tsv was edited or deleted"
    assert list(due) == ["CollectResults", "Report"]
    assert snapshot(local.output) == before


def test_it_reads_luigi_cfg(local):
    local.run("TopN", NUMBERS)
    (local.cwd / "luigi.cfg").write_text(f"[lab]\n{NUMBERS[2:]}\n")
    assert states(plain(local, "status", "TopN", "--engine", "local"))["TopN"] == "current"
    assert states(command(local, "status", "TopN", "--force"))["TopN"] == "would run forced"


def test_a_missing_input_is_named_once(local):
    local.environment = OWN_JOBS
    words = "status", "--module", "weather", "RunWeather", "--readings", "absent.csv"
    printed = command(local, *words, fails=True)
    assert states(printed)["HottestDays"] == "cannot run"
    assert printed.count("absent.csv: no such file") == 1


def test_a_bad_task_or_value(local):
    assert "No task TopM" in command(local, "status", "TopM", fails=True)
    assert "--top cannot be 'x'" in command(local, "status", "TopN", "--top=x", fails=True)
