"""The code that a submission carries to the nodes."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from workflows.fingerprint import imported_modules, source_file

_MAIN = "lab_main"  # on a node, `__main__` is the adapter


def name_on_nodes(module: str) -> str:
    return _MAIN if module == "__main__" else module


def pack_code(modules: Iterable[str], archive: Path) -> None:
    """Zip the modules, with all that they import which is not an installed library."""
    files = {"sitecustomize.py": source_file("labjobs.runtime.crash_note")}
    for module in {found for each in modules for found in imported_modules(each)}:
        if file := source_file(module):
            ending = "/__init__.py" if file.name == "__init__.py" else ".py"
            files[name_on_nodes(module).replace(".", "/") + ending] = file
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
        for folder in {parent for name in files for parent in Path(name).parents[:-1]}:
            packed.mkdir(folder.as_posix())  # or a package with no __init__.py is not found
        for name, file in files.items():
            assert file
            packed.write(file, name)
