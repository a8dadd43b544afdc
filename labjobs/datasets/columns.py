"""The types that a column may have, and how its text becomes a value."""

import typing
from types import NoneType, UnionType
from typing import NamedTuple

import polars as pl

_TYPES = {str: pl.String(), int: pl.Int64(), float: pl.Float64(), bool: pl.Boolean()}
_NOUNS = {str: "text", int: "an integer", float: "a number", bool: "true or false"}


class Column(NamedTuple):
    name: str
    kind: type  # of the value, or of each item of a list
    optional: bool
    is_list: bool

    @classmethod
    def declared(cls, name: str, annotation: object) -> Column:
        """From a type such as `int`, `float | None` or `list[str]`."""
        origin, arguments = typing.get_origin(annotation), set(typing.get_args(annotation))
        optional = origin in (UnionType, typing.Union) and NoneType in arguments
        kind, *others = arguments - {NoneType} if optional or origin is list else [annotation]
        if others or not isinstance(kind, type) or kind not in _TYPES:
            raise ValueError(
                f"the column {name} must be of type str, int, float or bool, "
                "or be declared like `int | None` or `list[str]`"
            )
        return cls(name, kind, optional, origin is list)

    @property
    def dtype(self) -> pl.DataType:
        return pl.List(_TYPES[self.kind]) if self.is_list else _TYPES[self.kind]

    @property
    def required(self) -> bool:
        return not (self.optional or self.is_list)

    @property
    def is_number(self) -> bool:
        """Whether every good row has a number here."""
        return self.required and self.kind in (int, float)

    def value(self, text: pl.Expr) -> pl.Expr:
        """Null where the text does not fit. A list's text is a list of texts."""
        if self.kind is bool:
            return text.list.eval(_truth(pl.element())) if self.is_list else _truth(text)
        if self.optional and self.kind is str:
            return pl.when(text != "").then(text)
        return text.cast(self.dtype, strict=False)

    def faults(self, text: pl.Expr) -> dict[str, pl.Expr]:
        """The reason to reject a value, with its test. `text` is what the value was read from."""
        value, noun = pl.col(self.name), _NOUNS[self.kind]
        if self.kind is str:
            return {}
        if self.is_list:
            has_null = value.list.drop_nulls().list.len() < value.list.len()
            return {f"an item of {self.name} is not {noun}": has_null}
        is_bad = value.is_null() & (text != "") if self.optional else value.is_null()
        return {f"{self.name} is not {noun}": is_bad}


def _truth(text: pl.Expr) -> pl.Expr:
    lower = text.str.to_lowercase()
    return pl.when(lower.is_in(["true", "false"])).then(lower == "true")
