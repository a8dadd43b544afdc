"""A Python program: streaming scripts, or an mrjob script. Both run as Hadoop streaming jobs."""

import ast
import json
import re
import shlex
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from labjobs.arguments import split_arguments
from workflows import streaming
from workflows.errors import LabError
from workflows.programs import drivers
from workflows.programs.files import decoded
from workflows.programs.model import Bench, Build, Choices, Input, Program, file_names
from workflows.programs.outcome import UNDECIDED, NoAnswer, Outcome, failure, parts_in

_STREAMING = "org.apache.hadoop.streaming.StreamJob"
_MRJOB_LAUNCHER = Path(streaming.__file__).with_name("mrjob_launcher.py")
_ROLES = ("mapper", "combiner", "reducer")
_SCRIPT = re.compile(r"(.*?)[_-]?(map|combin|reduc)(?:per|er?)?[_-]?([0-9]*)(.*)\.py", re.I)
_IS_MRJOB = re.compile(r"^\s*(from|import) mrjob\b", re.MULTILINE)
_PYTHON_2 = re.compile(
    r"""^[^#\n]*?(\bprint +['"\w>]|\bexcept [\w.]+, *\w+:|\bxrange\(|\.iteritems\(|\.has_key\()""",
    re.MULTILINE,
)
# Settings that Hadoop's streaming command would overwrite, unless they come as these options.
_OPTIONS = {
    "mapred.partitioner.class": "-partitioner",
    "mapred.input.format.class": "-inputformat",
    "mapred.output.format.class": "-outputformat",
}

Steps = list[dict[str, Any]]  # the fields of each streaming.Step


@dataclass(frozen=True)
class PythonProgram(Program):
    chain: list[dict[str, str]]  # each step's script for each role; none for mrjob

    @cached_property
    def _words(self) -> list[str]:
        """The arguments but for input and output, which are not the scripts' to choose."""
        words = split_arguments(self.choices.args)
        return [word for word in words if word not in ("{input}", "{inputs}", "{output}")]

    @cached_property
    def _names(self) -> frozenset[str]:
        texts = re.findall(r"""["']([^"'\n]+)["']""", "\n".join(self.sources.values()))
        return file_names([*texts, *self._words])

    @cached_property
    def _files(self) -> dict[str, bytes]:
        scripts = {PurePosixPath(name).name: text.encode() for name, text in self.sources.items()}
        return self.files_named(self._names) | {
            name: re.sub(rb"\A(.*\n)?(#.*coding[:=] *)[-\w]+", rb"\1\2utf-8", text)
            for name, text in scripts.items()
        }

    def build(self, bench: Bench) -> Build:
        # On a node each file is a link into a folder of its own, where Python would seek the rest.
        files, environment = self._files, {"PYTHONUTF8": "1", "PYTHONPATH": "."}
        if self.chain:
            steps = self._streaming_steps(bench.python)
        else:
            files = files | {_MRJOB_LAUNCHER.name: _MRJOB_LAUNCHER.read_bytes()}
            steps, variables = self._mrjob_steps(bench, files)
            environment |= variables
        calls = list(_calls(steps, environment))
        shipped = shlex.quote(",".join(self._files))
        commands = [f"mapred streaming -files {shipped} {shlex.join(call)}" for call in calls]
        if not self.chain:
            words = shlex.join([PurePosixPath(self.drivers[0]).name, *self._words])
            commands = [f"python3 {words} -r hadoop hdfs://{{input}} -o hdfs://{{output}}"]
        return Build([[_STREAMING, *call] for call in calls], beside=files, commands=commands)

    def run_embedded(self, given: Input, into: Path, seconds: int) -> Outcome:
        """On this machine, with its user's rights. `into` is a new folder in one of its own."""
        folder = into.with_name("files")
        folder.mkdir()
        for name, content in self._files.items():
            (folder / name).write_bytes(content)
        inputs = [streaming.Input(file, name) for name, file in given.files.items()]
        stop = threading.Event()
        options: dict[str, Any] = {"environment": {"PYTHONUTF8": "1"}, "stop": stop}
        options["files"] = {name: folder / name for name in self._files}
        alarm = threading.Timer(seconds, stop.set)
        alarm.start()
        try:
            if self.chain:
                steps = [streaming.Step(**step) for step in self._streaming_steps(sys.executable)]
                counters = streaming.run_steps(steps, inputs, into, **options)
            else:
                script = folder / PurePosixPath(self.drivers[0]).name
                counters = streaming.run_mrjob_script(
                    script, self._words, inputs, into, folder=folder, **options
                )
        except LabError as error:
            if stop.is_set():
                raise NoAnswer("timed out", f"It was stopped after {seconds} s") from None
            raise NoAnswer("crashed", str(error)) from None
        finally:
            alarm.cancel()
        return Outcome(parts_in(into), "", counters)

    def _streaming_steps(self, python: str) -> Steps:
        """`-D name=value` among the arguments is Hadoop's, and the rest are each script's."""
        text = shlex.join(self._words)
        words = shlex.split(re.sub(r"(^| )-D +", r"\1-D", text))
        settings = dict(word[2:].partition("=")[::2] for word in words if word.startswith("-D"))
        own = [word for word in words if not word.startswith("-D")]
        return [
            {role: [python, PurePosixPath(script).name, *own] for role, script in step.items()}
            | {"settings": settings}
            for step in self.chain
        ]

    def _mrjob_steps(self, bench: Bench, files: Mapping[str, bytes]) -> tuple[Steps, Any]:
        """Only the script knows them, so it is asked where it may run."""
        start = [bench.python, _MRJOB_LAUNCHER.name]
        command = shlex.join([*start, PurePosixPath(self.drivers[0]).name, *self._words])
        status, printed = bench.shell(
            f'LAB_DESCRIBE_INTO="$PWD/job.json" {command} </dev/null && echo && cat job.json', files
        )
        try:
            job = json.loads(printed.rstrip().rpartition("\n")[2])
            beyond = job["beyond_streaming"] or "mapper_raw" * job["steps"][0]["maps_whole_files"]
        except ValueError, LookupError, TypeError:
            raise failure(printed) from None
        if status or beyond:
            raise NoAnswer(UNDECIDED, f"It uses {beyond}, which cannot be run here")
        for step in job["steps"]:
            for role in step.keys() & _ROLES:
                text = shlex.join(step[role])
                step[role] = shlex.split(re.sub(r"\S+ -P \S+", shlex.join(start), text))
        return job["steps"], job["environment"]


def _calls(steps: Steps, environment: Mapping[str, str]) -> Iterator[list[str]]:
    places = ["{input}", *(f"{{between-{n}}}" for n in range(1, len(steps))), "{output}"]
    for number, step in enumerate(steps):
        settings = {"mapreduce.job.reduces": int("reducer" in step), **step["settings"]}
        call = [f"-D{name}={value}" for name, value in settings.items() if name not in _OPTIONS]
        call += ["-input", places[number], "-output", places[number + 1]]
        for role, command in ({"mapper": ["cat"]} | step).items():
            call += [f"-{role}", shlex.join(command)] if role in _ROLES else []
        for name, value in environment.items():
            call += ["-cmdenv", f"{name}={value}"]
        for name in settings.keys() & _OPTIONS.keys():
            call += [_OPTIONS[name], str(settings[name])]
        yield call


def is_script(name: str, file: Path) -> bool:
    return name.endswith(".py") and bool(
        _SCRIPT.fullmatch(PurePosixPath(name).name) or _IS_MRJOB.search(decoded(file.read_bytes()))
    )


def from_scripts(project: Mapping[str, Path], choices: Choices) -> PythonProgram:
    texts = {n: decoded(file.read_bytes()) for n, file in project.items() if n.endswith(".py")}
    mrjobs = {_dotted(n[:-3]): n for n, text in texts.items() if _IS_MRJOB.search(text)}
    chains = _chains([name for name in texts if name not in mrjobs.values()])
    if not (candidates := sorted([*mrjobs, *chains])):
        raise NoAnswer("unreadable", "It has neither a mapper.py nor an mrjob script")
    asked = choices._replace(main_class=_dotted(choices.main_class.removesuffix(".py")))
    (chosen, *_), remark = drivers.choose(candidates, [], "", asked)
    chain = chains.get(chosen, [])
    scripts = [script for step in chain for script in step.values()] or [mrjobs[chosen]]
    sources = {name: texts[name] for name in _with_imports(scripts, texts)}
    for name, text in sources.items():
        _require_python_3(name, text)
    others = {name: file for name, file in project.items() if name not in texts}
    kind = "streaming" if chain else "mrjob"
    return PythonProgram(kind, scripts, sources, others, choices, remark, chain)


def left_out(path: Path) -> list[str]:
    """Of a script that was given alone: the others of its chain that lie beside it."""
    if not path.is_file():
        return []
    for chain in _chains([file.name for file in path.parent.glob("*.py")]).values():
        scripts = [script for step in chain for script in step.values()]
        if path.name in scripts:
            return [script for script in scripts if script != path.name]
    return []


def _dotted(path: str) -> str:
    return path.replace("/", ".")


def _chains(names: Sequence[str]) -> dict[str, list[dict[str, str]]]:
    """Scripts belong together if their paths differ only in role and number."""
    numbered: dict[str, dict[int, dict[str, str]]] = {}
    for name in names:
        path = PurePosixPath(name)
        if found := _SCRIPT.fullmatch(path.name):
            role = next(role for role in _ROLES if role.startswith(found[2].lower()))
            group = _dotted(str(path.parent / (found[1] + found[4]).strip("_-"))).strip(".")
            steps = numbered.setdefault(group or "mapper", {})
            steps.setdefault(int(found[3] or -1), {})[role] = name
    return {
        group: [dict(sorted(steps[number].items())) for number in sorted(steps)]
        for group, steps in numbered.items()
        if "mapper" in steps[min(steps)]
    }


def _with_imports(scripts: list[str], texts: Mapping[str, str]) -> list[str]:
    found = list(scripts)
    for name in found:  # which grows
        for line in re.findall(r"^\s*(?:from|import) (.*)", texts[name], re.MULTILINE):
            beside = (
                str(PurePosixPath(name).with_name(f"{w}.py")) for w in re.findall(r"\w+", line)
            )
            found += [other for other in beside if other in texts and other not in found]
    return found


def _require_python_3(name: str, text: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text, name)
    except (SyntaxError, ValueError, RecursionError) as error:
        where = f"{name}:{getattr(error, 'lineno', '')}: {getattr(error, 'msg', error)}"
        if _PYTHON_2.search(text):
            raise NoAnswer(
                "not compiled", f"{name} is written for Python 2, and this is Python 3.\n{where}"
            ) from None
        raise NoAnswer("not compiled", where) from None
