"""Digests of values and of source files, by which a task knows that its output is current."""

import ast
import hashlib
import importlib.util
import json
import sys
import sysconfig
import time
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

from workflows.errors import LabError

OWN_PACKAGES = ("course", "generators", "labjobs", "workflows")
_ROOT = Path(__file__).parents[1]
_LIBRARIES = sysconfig.get_path("purelib")
_loaded_stale: list[object] = []  # the specs of such imports; a reload makes a new one


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@cache
def files_digest(*patterns: str) -> str:
    """Of the product's own files that match, such as `labjobs/runtime/*.py`."""
    paths = sorted(path for pattern in patterns for path in _ROOT.glob(pattern) if path.is_file())
    return digest(*map(_text_digest, paths))


def source_digest(module: str) -> str:
    """Of a module's source, and that of the modules it imports from its package or the user's."""
    names = sorted(imported_modules(module, with_the_product=False))
    return digest(*(_text_digest(file) for name in names if (file := source_file(name))))


def _text_digest(path: Path) -> str:
    """A clone on Windows may have other line ends."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def imported_modules(module: str, with_the_product: bool = True) -> set[str]:
    """The module, and those that importing it needs which are not installed libraries."""
    found: set[str] = set()
    package, pending = package_of(module), [module]
    while pending:
        name = pending.pop()
        if not name or name in found:
            continue
        is_wanted = with_the_product or package_of(name) not in OWN_PACKAGES
        if package_of(name) == package or (is_wanted and not is_library(name)):
            found.add(name)
            pending.append(name.rpartition(".")[0])
            if file := source_file(name):
                pending += _imports_of(name, file, file.stat().st_mtime_ns)
    return found


@cache
def _imports_of(module: str, file: Path, version: int) -> list[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return list(_imports_in(ast.parse(file.read_bytes()), package))


def _imports_in(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (source, *(f"{source}.{alias.name}" for alias in node.names))


def source_file(module: str) -> Path | None:
    """Where a module's source lies, found without importing it."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file and module not in sys.modules:
        parent = module.rpartition(".")[0]
        folders = _package_folders(parent) if parent else None
        spec = PathFinder.find_spec(module, folders) if folders != [] else None
        file = spec and spec.origin
    return Path(file) if file and file.endswith(".py") else None


def _package_folders(package: str) -> list[str]:
    if package in sys.modules:
        return list(getattr(sys.modules[package], "__path__", []))
    parent = package.rpartition(".")[0]
    spec = PathFinder.find_spec(package, _package_folders(parent) if parent else None)
    return list((spec and spec.submodule_search_locations) or [])


def refuse_old_bytecode(module: str) -> None:
    """Python trusts bytecode whose source has the same size and second of modification."""
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if not spec or not (source := source_file(module)) or not source.exists():
        return
    bytecode = Path(importlib.util.cache_from_source(str(source)))
    # On Windows, ctime tells when a file was made, and not when it last changed.
    changed = time.time_ns() if sys.platform == "win32" else source.stat().st_ctime_ns
    if bytecode.exists() and bytecode.stat().st_mtime_ns <= changed:
        loader = SourceFileLoader(module, str(source))
        if loader.get_code(module) != loader.source_to_code(source.read_bytes(), source):
            bytecode.unlink()
            _loaded_stale.append(spec)
    if any(spec is each for each in _loaded_stale):
        raise LabError(f"{source} was edited, and Python did not notice: run again")


def is_library(module: str) -> bool:
    """Whether it is installed, and so is taken to be the same wherever a task runs."""
    package = package_of(module)
    if package in OWN_PACKAGES or module == "__main__":
        return False
    if package in sys.stdlib_module_names:
        return True
    loaded = sys.modules.get(module)
    places = [getattr(loaded, "__file__", None), *getattr(loaded, "__path__", ())]
    place = next(filter(None, places), None) if loaded else source_file(module)
    if not place:  # made in memory, or not to be found
        return loaded is None or loaded.__spec__ is not None
    file = Path(place)
    is_compiled = file.suffix in (".so", ".pyd")
    return is_compiled or file.is_relative_to(_LIBRARIES) or "site-packages" in file.parts


def package_of(module: str) -> str:
    return module.partition(".")[0]
