"""Import Luigi so that it reads `luigi.cfg` as editors save it.

Luigi reads the file while it is imported, in the system's code page, and fails on a BOM.
"""

import codecs
import locale
import sys
from collections.abc import Iterable
from configparser import ConfigParser, Error, RawConfigParser
from importlib import import_module
from pathlib import Path
from typing import Any


def _text_of(path: Path) -> str:
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `>` writes it
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    try:
        return data.decode(locale.getencoding())
    except UnicodeDecodeError:
        raise SystemExit(f"Error: {path} is in an unknown encoding: save it as UTF-8") from None


def _read(parser: RawConfigParser, paths: Iterable[str]) -> list[str]:
    present = [path for path in paths if Path(path).is_file()]
    for path in present:
        parser.read_file(_text_of(Path(path)).splitlines(), path)
    return present


def _import_luigi() -> None:
    parser_class: Any = ConfigParser
    parser_class.read = _read  # shadows the inherited method, for this one import
    try:
        import_module("luigi")
    finally:
        del parser_class.read


def _mend_misread_values() -> None:
    """Under the `luigi` command the file has been read already. What a program has set stays."""
    config = import_module("luigi.configuration").LuigiConfigParser.instance()
    as_read, as_meant = RawConfigParser(), RawConfigParser()
    for parser in (as_read, as_meant):
        vars(parser)["optionxform"] = str  # as Luigi's, which keeps the case of names
    try:
        as_read.read(config._config_paths)
    except UnicodeError, Error:  # then Luigi was not the one to read it
        return
    _read(as_meant, config._config_paths)
    for section in set(as_meant.sections()).intersection(as_read.sections(), config.sections()):
        for name, value in as_meant.items(section):
            misread = as_read.get(section, name, fallback=value)
            if (
                value
                != misread
                == RawConfigParser.get(config, section, name, raw=True, fallback="")
            ):
                RawConfigParser.set(config, section, name, value)


if "luigi" in sys.modules:
    _mend_misread_values()
else:
    _import_luigi()
