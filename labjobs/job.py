"""The job model: a map step and an optional reduce step, written over blocks of rows."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import FrozenInstanceError, dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import polars as pl

from labjobs.datasets.base import DataSet

ONE = pl.lit(1, pl.Int64)

type Source = DataSet | Job | type[Job] | Previous
type Names = str | tuple[str, ...]
type Method = Callable[..., pl.LazyFrame]


@dataclass(frozen=True)
class Previous:
    """In a job with `rounds`: its rows of the round before, or in the first round `first`."""

    first: Source


def _unchanged(job: Job, rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Job:
    """Subclass this. Annotated attributes are the job's parameters.

    A job with only `map` keeps input order. With `reduce`, its result is ordered by `key`.
    """

    # What it reads: a data set or an earlier step, several of them, or several by name.
    source: ClassVar[Source | tuple[Source, ...] | Mapping[str, Source]]
    # Small tables, each given whole to any method that has an argument of its name.
    side_data: ClassVar[Mapping[str, Source]] = {}
    # The column or columns to shuffle by. With none, `reduce` gets all pairs at once.
    key: ClassVar[Names] = ()
    # The columns by which a key's pairs reach `reduce`. Ties keep input order.
    sort_values: ClassVar[Names] = ()
    # Which of `key` and `sort_values` go from high to low, or True for all.
    descending: ClassVar[bool | Names] = False
    # A column that the rows of `map` gain: the name of the file that each came from.
    file_column: ClassVar[str] = ""
    # A first column that the result gains: each row's place in it, from 1.
    number_column: ClassVar[str] = ""
    # How many parts `partition` chooses between.
    parts: ClassVar[int] = 0
    # For the homework checker: what else counts as the same answer.
    checking: ClassVar[Mapping[str, Any]] = {}
    # Set on a map-only job that Hadoop is to run by itself, on splits of this size.
    min_split_bytes: ClassVar[int | None] = None

    # (rows) -> pairs, for one block of rows. An input by name may have its own: `map_orders`.
    map: ClassVar[Method] = _unchanged
    # (pairs) -> fewer pairs, with the same columns. May run any number of times, or never.
    combine: ClassVar[Method] = _unchanged
    # (pairs, or one frame for each named input) -> rows, for many whole keys at once.
    reduce: ClassVar[Method] = _unchanged
    # (rows) -> the same rows, as the result file is to show them.
    format_rows: ClassVar[Method]
    # () -> an expression for the number of a row's part, from 0.
    partition: ClassVar[Callable[..., pl.Expr]]
    # () -> a condition. The rounds end early once it holds for every row.
    until: ClassVar[Callable[..., pl.Expr]]
    # (rows) -> smaller frames, where one block would be too much for `map`.
    blocks_of: ClassVar[Callable[..., Any]]

    _parameter_types: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        """A step that is named by its class lends the job its parameters."""
        types: dict[str, Any] = {}
        for base in reversed(cls.__mro__[1:]):
            types |= getattr(base, "_parameter_types", {})
        for name, hint in inspect.get_annotations(cls).items():
            if "ClassVar" not in str(hint).partition("[")[0]:
                types[name] = hint
        lent: dict[str, Any] = {}
        for step in _steps_named_by_class(cls):
            for name, hint in step.parameter_types().items():
                if name in inspect.get_annotations(Job):  # such as `descending`: each has its own
                    continue
                types.setdefault(name, hint)
                if hasattr(cls, name) or not hasattr(step, name):
                    continue
                if lent.setdefault(name, getattr(step, name)) != getattr(step, name):
                    raise TypeError(
                        f"two steps of {cls.__name__} have the parameter {name!r}, with different "
                        f"defaults: give the job its own, or name a step as {step.__name__}()"
                    )
        for name, default in lent.items():
            setattr(cls, name, default)
        cls._parameter_types = types

    def __init__(self, **values: Any) -> None:
        if unknown := values.keys() - self._parameter_types.keys():
            raise TypeError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        for name in self._parameter_types:
            if name not in values and not hasattr(self, name):
                raise TypeError(f"{type(self).__name__} needs a value for {name!r}")
            vars(self)[name] = values[name] if name in values else getattr(self, name)
        self.__post_init__()

    def __post_init__(self) -> None:
        """Raise ValueError here for a parameter that is out of range."""

    def check_declaration(self) -> None:
        """Raise TypeError here for a declaration that a kind of job cannot run."""

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"a job cannot set self.{name}: each task has its own copy")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.parameters() == self.parameters()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.parameters() or ''})"

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._parameter_types}

    def with_parameters(self, **values: Any) -> Self:
        return type(self)(**self.parameters() | values)

    @classmethod
    def parameter_types(cls) -> dict[str, Any]:
        """With annotations that were left as text worked out."""
        types = cls._parameter_types
        if any(isinstance(hint, str) for hint in types.values()):
            types |= {n: hint for n, hint in _hints_of(cls).items() if n in types}
        return types

    @classmethod
    def result_name(cls) -> str:
        """`TopN` writes `top-n.tsv`."""
        return re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    @classmethod
    def defines(cls, method: str) -> bool:
        found = getattr(cls, method, None)
        return callable(found) and found is not _unchanged

    def method_for(self, method: str, input_name: str) -> str:
        """`map_orders` if the job has it, else `map` if it has that, else nothing."""
        return next(filter(self.defines, (f"{method}_{input_name}", method)), "")

    def key_columns(self) -> list[str]:
        return listed(self.key)

    def is_descending(self, column: str) -> bool:
        chosen = self.descending
        return chosen if isinstance(chosen, bool) else column in listed(chosen)

    def named_inputs(self) -> dict[str, tuple[Source, ...]]:
        """Each input's sources, by its name. The only input of most jobs is named ""."""
        return {
            name: tuple(map(self._with_options, sources))
            for name, sources in _by_name(self.source).items()
        }

    def side_sources(self) -> dict[str, Source]:
        """The sources of `side_data`."""
        return {name: self._with_options(source) for name, source in self.side_data.items()}

    def all_sources(self) -> list[Source]:
        """Of its inputs and its side data."""
        return [
            *(each for some in self.named_inputs().values() for each in some),
            *self.side_sources().values(),
        ]

    def all_steps(self) -> list[Job]:
        """Each earlier step once, before those that read it, and then the job itself."""
        earlier = (each for each in map(_first, self.all_sources()) if isinstance(each, Job))
        return list(dict.fromkeys([*(step for each in earlier for step in each.all_steps()), self]))

    def all_datasets(self) -> list[DataSet]:
        """All that it reads, at any depth."""
        found: list[DataSet] = []
        for source in map(_first, self.all_sources()):
            found += source.all_datasets() if isinstance(source, Job) else [source]
        return list(dict.fromkeys(found))

    def _with_options(self, source: Source) -> Source:
        if isinstance(source, Previous):
            return Previous(self._with_options(source.first))
        if isinstance(source, type) and issubclass(source, Job):
            names = (name for name in source._parameter_types if name in self._parameter_types)
            return source(**{name: getattr(self, name) for name in names})
        return source


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _hints_of(job: type[Job]) -> dict[str, Any]:
    classes = [*_steps_named_by_class(job), *reversed(job.__mro__[: job.__mro__.index(Job)])]
    hints = (inspect.get_annotations(each, eval_str=True) for each in classes)
    return {name: hint for some in hints for name, hint in some.items()}


def _by_name(source: Any) -> dict[str, tuple[Source, ...]]:
    named = source if isinstance(source, Mapping) else {"": source}
    return {
        name: tuple(each) if isinstance(each, tuple | list) else (each,)
        for name, each in named.items()
    }


def _first(source: Source) -> Any:
    return _first(source.first) if isinstance(source, Previous) else source


def _steps_named_by_class(job: type[Job]) -> list[type[Job]]:
    declared = (_by_name(getattr(job, name, ())) for name in ("source", "side_data"))
    sources = (_first(each) for named in declared for some in named.values() for each in some)
    return [each for each in sources if isinstance(each, type) and issubclass(each, Job)]


class Count(Job):
    """A job whose `map` gives the key and `count=ONE`, and whose result is the sum for each key."""

    def reduce(self, pairs: pl.LazyFrame) -> pl.LazyFrame:
        return pairs.group_by(self.key).agg(pl.sum("count"))

    combine = reduce


class Sort(Job):
    """Its result is the rows of `map`, in order of `key`. Ties keep their order."""
