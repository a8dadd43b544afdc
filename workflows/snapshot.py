"""A snapshot: a job's code with every value that it uses, as this process has them now.

Tasks run the snapshot, and a result's fingerprint is a digest of it. So a result follows what was
really run, whatever a factory, the environment, a notebook or a later edit has done.
"""

import abc
import dataclasses
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import io
import linecache
import marshal
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, NamedTuple

import luigi
import polars as pl

from labjobs.definition import names_in
from labjobs.runtime import loading
from workflows.errors import LabError
from workflows.fingerprint import (
    OWN_PACKAGES,
    is_library,
    package_of,
    refuse_old_bytecode,
    source_digest,
)

# The product's modules whose definitions count one by one. The rest count as whole files.
_JOB_MODULES = ("labjobs.jobs.", "labjobs.datasets.", "course.")
_NOT_COPIED = {"__dict__", "__weakref__", "__annotations__", "__firstlineno__", "_abc_impl"}
_NOT_COPIED |= {"__slotnames__", "__static_attributes__", "__abstractmethods__"}
_NOT_COPIED |= {"__orig_bases__", "__parameters__", "__annotate_func__", "__annotations_cache__"}

Reduced = Any  # what `__reduce__` gives, or NotImplemented


class Snapshot(NamedTuple):
    pickled: bytes  # for `labjobs.runtime.calling.load`
    modules: set[str]  # whose source a node needs beside it
    is_users_own: bool


def snapshot_of(value: Any) -> Snapshot:
    survey = _Pickler(value)
    survey.dump(value)
    pickler = _Pickler(value)
    pickler.dump((value, survey.names))
    return Snapshot(pickler.file.getvalue(), pickler.modules, survey.has_users_code)


def code_digest(value: Any) -> str:
    """Of a value and all the code and values that it leads to, but not of their neighbours."""
    digester = _Digester(value)
    digester.dump(value)
    for module in digester.homes:
        refuse_old_bytecode(module)
    sources = (source_digest(each) for each in sorted(digester.modules) if _is_users(each))
    return hashlib.sha256(digester.file.getvalue() + "".join(sources).encode()).hexdigest()[:16]


def _is_users(module: str) -> bool:
    return package_of(module) not in OWN_PACKAGES


@dataclasses.dataclass(eq=False)
class _Home:
    """The globals that the functions of one module share."""

    attributes: dict[str, Any]

    def __reduce__(self) -> Reduced:
        return loading.module, (self.attributes,)


class _Imported(NamedTuple):
    module: str
    name: str


class _Pickler(pickle.Pickler):
    """Copies the user's functions, classes and modules, where pickle would only name them."""

    def __init__(self, root: Any) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file, protocol=5)
        self.root = root
        # A user's jobs may be installed, and are no library for all that.
        self.package = package_of(getattr(root, "__module__", None) or "")
        self.modules: set[str] = set()  # that are named, not copied, and are no library
        self.homes: set[str] = set()  # of what is copied
        self.names: set[str] = set()
        self.has_users_code = False
        self._globals: dict[int, _Home] = {}

    def is_copied(self, module: str) -> bool:
        is_own_package = package_of(module) == self.package
        return _is_users(module) and (is_own_package or not is_library(module))

    def reducer_override(self, value: Any) -> Reduced:
        match value:
            case _Imported(module, name):
                self._note_named(module)
                return loading.imported, (module, name)
            case FunctionType():
                return self._function(value)
            case type():
                return self._class(value)
            case ModuleType():
                return self._module(value)
            case CodeType():
                return self._code(value)
            case CellType() if "empty" not in repr(value):
                contents = {"cell_contents": value.cell_contents}
                return loading.cell, (), contents, None, None, loading.fill
            case CellType():
                return loading.cell, ()
            case property():
                return property, (value.fget, value.fset, value.fdel)
            case staticmethod() | classmethod():
                return type(value), (value.__func__,)
            case functools.cached_property():
                return functools.cached_property, (value.func,), {"attrname": value.attrname}
            case functools._lru_cache_wrapper() if self.is_copied(value.__module__):
                return functools.cache, (value.__wrapped__,)
            case MappingProxyType():
                return dict, (dict(value),)
            case os._Environ():  # or all of the client's secrets would travel
                return loading.imported, ("os", "environ")
            case pl.LazyFrame():  # it may stand for a file
                return pl.DataFrame.lazy, (value.collect(),)
            case pl.Expr() if "python_udf" in str(value):  # Polars pickles that function by name
                for home in self.homes:
                    self._note_named(home)
            case Path():  # of this system, which a node may not have
                return loading.path, (value.as_posix(),)
        return NotImplemented

    def _function(self, function: FunctionType) -> Reduced:
        namespace = function.__globals__
        home = namespace.get("__name__", "__main__")
        is_copied = self.is_copied(home)
        if not is_copied and _has_name(function):
            return self._named(function.__module__)
        used: dict[str, Any] = {}
        submodules: list[ModuleType] = []
        if is_copied:
            self._note_copied(home)
            self.names |= (names := names_in(function.__code__))
            used = self._values(namespace, _globals_of(function.__code__))
            submodules = _submodules(used, names)
            _refuse_luigi_settings(function, used, names)
            for module in _imports_of(function.__code__, namespace.get("__package__")):
                self._note_named(module)
        attributes = {
            name: getattr(function, name)
            for name in ("__name__", "__qualname__", "__module__", "__defaults__", "__kwdefaults__")
        }
        where = self._home(namespace) if is_copied else sys.modules[home]
        arguments = function.__code__, where, function.__closure__
        state = used, attributes | vars(function), submodules
        return loading.function, arguments, state, None, None, loading.fill_function

    def _class(self, kind: type) -> Reduced:
        is_users = self.is_copied(kind.__module__)
        if is_users and self._can_copy(kind):
            self._note_copied(kind.__module__)
            own = {name: value for name, value in vars(kind).items() if name not in _NOT_COPIED}
            own["__qualname__"] = kind.__qualname__
            own["_parameter_types"] = dict.fromkeys(getattr(kind, "_parameter_types", ()))
            arguments = type(kind), kind.__name__, kind.__bases__, kind.__module__
            return loading.new_class, arguments, own, None, None, loading.fill
        if is_users and not (_has_name(kind) and inspect.getmodule(kind).__spec__):  # type: ignore[union-attr]
            import cloudpickle  # as for an enum in a notebook; both Pythons must then be alike

            return pickle.loads, (cloudpickle.dumps(kind),)
        return self._named(kind.__module__)

    def _can_copy(self, kind: type) -> bool:
        """Not a class whose methods were generated, nor one that a library looks into."""
        bases = (base for base in kind.__mro__[1:] if base not in (object, abc.ABC))
        return (
            type(kind) in (type, abc.ABCMeta)
            and not dataclasses.is_dataclass(kind)
            and not vars(kind).get("__slots__")
            and all(not _is_users(b.__module__) or self.is_copied(b.__module__) for b in bases)
        )

    def _module(self, module: ModuleType) -> Reduced:
        if not self.is_copied(module.__name__):
            self._note_named(module.__name__)
            return import_module, (module.__name__,)
        self._note_copied(module.__name__)
        names = [name for name, value in vars(module).items() if not _is_plumbing(name, value)]
        state = self._values(vars(module), names)
        return loading.same, (self._home(vars(module)),), state, None, None, loading.fill

    def _code(self, code: CodeType) -> Reduced:
        """With its source, if that is still what it was compiled from."""
        file, source, place = code.co_filename, None, 0
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        with suppress(SyntaxError, ValueError):
            place, source = loading.codes_named(code.co_name, file, text).index(code), text
        source = source and sys.intern(source)  # so that it is pickled once
        return loading.code, (
            loading.PYTHON,
            marshal.dumps(code),
            file,
            source,
            code.co_name,
            place,
        )

    def _home(self, namespace: dict[str, Any]) -> _Home:
        about = {name: namespace.get(name) for name in ("__name__", "__package__", "__file__")}
        return self._globals.setdefault(id(namespace), _Home(about))

    def _values(self, namespace: dict[str, Any], names: list[str]) -> dict[str, Any]:
        """A lock or a connection cannot be pickled, so a task gets it by importing its module."""
        home = namespace.get("__name__", "__main__")
        return {
            name: namespace[name] if self._can_pickle(namespace[name]) else _Imported(home, name)
            for name in names
            if name in namespace
        }

    def _can_pickle(self, value: Any) -> bool:
        try:
            _Probe(self.root).dump(value)
        except Exception:  # each kind of object fails in its own way
            return False
        return True

    def _named(self, module: str) -> Reduced:
        self._note_named(module)
        return NotImplemented

    def _note_named(self, module: str) -> None:
        if not is_library(module) or self.is_copied(module):
            self.modules.add(module)
            self.has_users_code |= _is_users(module)

    def _note_copied(self, module: str) -> None:
        self.homes.add(module)
        self.has_users_code |= _is_users(module)


class _Digester(_Pickler):
    """Its bytes are the same in every process, and are never loaded."""

    def is_copied(self, module: str) -> bool:
        return module.startswith(_JOB_MODULES) or super().is_copied(module)

    def persistent_id(self, value: Any) -> Any:
        """Pickle would show which equal values are one object, and the order of a set."""
        if type(value) is str:
            return value.encode(errors="surrogatepass") + b"."
        if type(value) in (set, frozenset):
            return ["set", *sorted(value, key=repr)]
        return ["tuple", *value] if type(value) is tuple else None

    def _code(self, code: CodeType) -> Reduced:
        """Without its file and lines, which an edit to a neighbour moves."""
        parts = ("co_code", "co_consts", "co_names", "co_varnames", "co_exceptiontable", "co_flags")
        return list, ([getattr(code, part) for part in parts],)

    def _class(self, kind: type) -> Reduced:
        """A class that cannot be copied still counts with the code and values that it has now."""
        home = kind.__module__
        if not (_is_users(home) and self.is_copied(home)) or self._can_copy(kind):
            return super()._class(kind)
        self._note_named(kind.__module__)
        own = {name: each for name, each in vars(kind).items() if _is_written_by_hand(name, each)}
        members = [each.value for each in kind] if issubclass(kind, enum.Enum) else []
        state = [self._values(own, list(own)), members, kind.__bases__]
        return loading.same, (kind.__qualname__,), state, None, None, loading.fill

    def _home(self, namespace: dict[str, Any]) -> _Home:
        return _Home({})


class _Probe(_Pickler):
    """Looks no further than to code, which can always be named or copied."""

    def persistent_id(self, value: Any) -> Any:
        return 0 if isinstance(value, FunctionType | type | ModuleType) else None


def _has_name(value: Any) -> bool:
    """Whether importing its name gives it."""
    found: Any = sys.modules.get(value.__module__)
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is value


def _is_written_by_hand(name: str, value: Any) -> bool:
    is_method = inspect.isfunction(value) and value.__code__.co_filename != "<string>"
    return name not in _NOT_COPIED and (is_method or not name.startswith("_"))


def _is_plumbing(name: str, value: Any) -> bool:
    """What a module holds for Python's or Luigi's sake."""
    kind = value if isinstance(value, type) else type(value)
    home = getattr(value, "__module__", None) if callable(value) else None
    is_ours = package_of(home or getattr(value, "__name__", "")) == "workflows"
    return name.startswith("__") or issubclass(kind, luigi.Task) or is_ours


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


@functools.cache
def _globals_of(code: CodeType) -> list[str]:
    loads = (each for each in _instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return list(dict.fromkeys(each.argval for each in loads))


def _imports_of(code: CodeType, package: str | None) -> Iterator[str]:
    """The modules that a function imports when it runs."""
    if dis.opmap["IMPORT_NAME"] not in code.co_code[::2] and not any(
        isinstance(each, CodeType) for each in code.co_consts
    ):
        return
    steps = [each for each in _instructions(code) if each.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (package or not level.argval):
            module = importlib.util.resolve_name("." * level.argval + step.argval, package)
            yield from (module, *(f"{module}.{member}" for member in members.argval or ()))


def _submodules(used: dict[str, Any], names: set[str]) -> list[ModuleType]:
    """`import xml.dom.minidom` binds only `xml`, but a task must import it all."""
    found = [value for value in used.values() if isinstance(value, ModuleType)]
    count = len(found)
    for module in found:
        below = (sys.modules.get(f"{module.__name__}.{name}") for name in sorted(names))
        found += (each for each in below if each and each not in found)
    return found[count:]


def _refuse_luigi_settings(function: FunctionType, used: dict[str, Any], names: set[str]) -> None:
    """In a task they would have their defaults. They are not sent, as they often hold passwords."""
    values = [function.__globals__[name] for name in used]
    values += [vars(each).get(n) for each in values if isinstance(each, ModuleType) for n in names]
    for kind in (value if isinstance(value, type) else type(value) for value in values):
        if issubclass(kind, luigi.Config):
            raise LabError(
                f"{function.__qualname__} reads the settings `{kind.__name__}`, which do not reach "
                "a map or reduce task: make them parameters of the job"
            )
