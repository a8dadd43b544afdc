"""Judging many submissions side by side, and only those that have changed."""

import json
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from workflows.checker.judge import Case, Facts, judge_answer, judge_program, no_answer
from workflows.fingerprint import digest
from workflows.programs.files import checker_code, contents, name_of
from workflows.programs.finding import read_program
from workflows.programs.model import Choices, Place, Trial
from workflows.programs.outcome import UNDECIDED, NoAnswer
from workflows.storage.folder import OutputFolder


class Examiner:
    """Verdicts are kept in the output folder as they are made, by what decides them."""

    def __init__(
        self, folder: OutputFolder, scratch: Path, is_forced: bool, place: Place | None
    ) -> None:
        self._memory = folder.state / "verdicts"
        self._scratch, self._is_forced, self._place = scratch, is_forced, place
        self._lock = threading.Lock()
        self.judged = 0  # and not remembered
        self._memory.mkdir(parents=True, exist_ok=True)

    def answer(self, path: Path, job: str, case: Case, basis: str) -> Facts:
        def judge() -> list[Facts]:
            return [judge_answer(path, job, case, self._scratch)]

        return self._remembered([path], basis, 1, judge)[0]

    def program(
        self,
        path: Path,
        choices: Choices,
        cases: Sequence[Case],
        seconds: int,
        basis: str,
        beside: Sequence[Path] = (),
    ) -> list[Facts]:
        """A verdict for each case. `basis` stands for the cases and the libraries."""
        place = self._place
        assert place

        def judge() -> list[Facts]:
            with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                program = read_program(path, choices, Path(folder), beside)
                trial = Trial(name_of(path), seconds)
                verdicts = judge_program(program, cases, place, trial, Path(folder))
            return [verdict | {"likeness": program.likeness} for verdict in verdicts]

        how = digest(basis, choices._replace(libjars=()), seconds, place.name)
        return self._remembered([path, *beside], how, len(cases), judge)

    @contextmanager
    def side_by_side[Item, Result](
        self, judge: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Iterator[Result]]:
        """The results, in order. Leaving the block ends whatever still runs."""
        with ThreadPoolExecutor(self._place.at_once if self._place else 1) as pool:
            try:
                yield pool.map(judge, items)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                if self._place:
                    self._place.close()

    def _remembered(
        self, paths: list[Path], basis: str, cases: int, judge: Callable[[], list[Facts]]
    ) -> list[Facts]:
        try:
            note = self._memory / f"{digest(basis, checker_code(), *map(contents, paths))}.json"
            if note.exists() and not self._is_forced:
                return list(json.loads(note.read_bytes()))
            verdicts = judge()
        except NoAnswer as error:
            return [no_answer(error) for _ in range(cases)]
        except PermissionError as error:
            return [no_answer(NoAnswer(UNDECIDED, str(error))) for _ in range(cases)]
        is_steady = not self._place or self._place.is_steady
        with self._lock:
            self.judged += 1
            unsure = (UNDECIDED, "timed out")  # the machine may have been busy
            if all(e["counts"] or (is_steady and e["verdict"] not in unsure) for e in verdicts):
                note.with_suffix(".part").write_text(json.dumps(verdicts))
                note.with_suffix(".part").replace(note)
        return verdicts
