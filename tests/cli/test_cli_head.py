from commanding import NUMBERS, command
from support import EXPECTED


def test_a_result_as_written_then_edited_then_deleted(local):
    assert "TopN has no result" in command(local, "head", "TopN", fails=True)

    local.run("TopN", NUMBERS)
    lines = EXPECTED["top-n"].decode().splitlines(keepends=True)
    assert command(local, "head", "TopN", "-n", 3) == "".join(lines[:3])

    result = local.output / "results" / "top-n.tsv"
    result.write_text("1\n")
    printed = command(local, "head", "TopN", fails=True)
    assert printed.startswith("1\n") and "no longer as it was written" in printed

    result.unlink()
    assert "was deleted" in command(local, "head", "TopN", fails=True)


def test_a_bad_job_or_count(local):
    assert "WordCount" in command(local, "head", "Words", fails=True)
    assert "-n cannot be -1" in command(local, "head", "TopN", "-n", -1, fails=True)
