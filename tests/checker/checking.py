"""What the checker's tests share."""

import csv


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def verdicts(lab):
    """Those in run.json, by submission."""
    checks = lab.manifest()["checks"]
    return {each["submission"]: each for check in checks for each in check["verdicts"]}


def counts(verdict):
    return {kind: count for kind, count in verdict["counts"].items() if count}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
