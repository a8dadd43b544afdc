"""Look at the world once for each run or check, however many tasks ask."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

_answers: dict[Hashable, Any] = {}
_depth = 0


@contextmanager
def remembering() -> Iterator[None]:
    """Answers are kept until the outermost of these ends."""
    global _depth
    _depth += 1
    try:
        yield
    finally:
        _depth -= 1
        if not _depth:
            _answers.clear()


def remembered[**Arguments, Answer](
    ask: Callable[Arguments, Answer],
) -> Callable[Arguments, Answer]:
    @wraps(ask)
    def answer(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        question = (ask, args, *kwargs.items())
        if not _depth:
            return ask(*args, **kwargs)
        if question not in _answers:
            _answers[question] = ask(*args, **kwargs)
        found: Answer = _answers[question]
        return found

    return answer
