"""A student's program: its files, its main class, and whether it can be kept to scratch space.

HDFS paths are redirected as it runs (java/ScratchFileSystem.java). Here, the ways round that are
closed in a copy of its classes, or refused. This guards against accidents, and is no sandbox.
"""

import re
import zipfile
import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from workflows.checker.classfile import FINAL, STATIC, SYNTHETIC, ClassFile
from workflows.checker.submissions import Submission
from workflows.checker.verdict import NoAnswer

Files = Mapping[str, bytes]

_MOST_BYTES = 512 << 20
# What a fat jar bundles. The cluster's own copies come first on the class path.
_LIBRARY = re.compile(
    r"(org/(apache/(?!hadoop/examples/)|slf4j|eclipse)|com/google|javax?/|META-INF/)"
)
_LEFT_OUT = re.compile(r"META-INF/.*|[\w-]+-(site|default)\.xml|hadoop-lab-check\.xml|hadooplab/.*")
_OVERRULED_KEY = r"fs\.hdfs\.impl|mapreduce\.framework\.name"
_OTHER_STORE = r"\b(s?webhdfs|viewfs|s?ftp|s3[an]?|oss|cosn|obs|gs|abfss?|wasbs?):/"
_UNCONFINED_CALL = re.compile(
    r"""java/io/File\.(delete|renameTo|toUR[IL])
    | java/io/(FileOutputStream|FileWriter|RandomAccessFile)\.<init>
    | java/io/Print(Writer|Stream)\.<init>\(Ljava/(lang/String|io/File);
    | java/nio/file/Files\.(delete|move|copy|write|newBufferedWriter|newOutputStream|newByteChannel)
    | java/nio/channels/FileChannel\.open
    | java/lang/(ProcessBuilder\.|Runtime\.exec)
    | java/sql/DriverManager\.
    | org/apache/commons/io/FileUtils\.(delete|force|clean|move|copy|write)
    | org/apache/hadoop/(
        fs/(FileContext|(Raw)?LocalFileSystem|FileUtil(?=\.(fullyDelete|replaceFile)))\.
        | \S*FileSystem\.(<init>|getLocal|newInstanceLocal|\w+ToLocalFile|moveFromLocalFile
                          |copyFromLocalFile\(Z|getClient)
        | fs/FsShell\. | util/Shell | hdfs/(DFSClient|client/) | hbase/
        | \S*/(Configuration|JobConf)\.(<init>\(Z|clear\()
    )""",
    re.VERBOSE,
)
_CONSTANT_TYPE = re.compile(
    r"[BCDFIJSZ]|L(java/lang/(String|Integer|Long)|java/util/regex/Pattern"
    r"|org/apache/hadoop/io/(Text|\w+(?<!Map)(?<!Array)Writable)|\S*/Log(ger)?);"
)


def files_of(submission: Submission) -> dict[str, bytes]:
    """A folder's sources if it has any, else its classes or its only jar."""
    if not submission.path.is_dir() and submission.path.suffix != ".java":
        return _unzipped(submission.path)
    top = submission.path if submission.path.is_dir() else submission.path.parent
    for suffix in (".java", ".class"):
        if found := [file for file in submission.files if file.suffix == suffix]:
            return {file.relative_to(top).as_posix(): file.read_bytes() for file in found}
    if len(submission.files) != 1:
        raise NoAnswer("unreadable", f"{submission.name} holds neither Java sources nor one jar")
    return _unzipped(submission.files[0])


def sources_in(files: Files) -> dict[str, bytes]:
    """Those to compile: none for a jar that has its classes."""
    if "META-INF/MANIFEST.MF" in files and any(name.endswith(".class") for name in files):
        return {}
    unneeded = re.compile(r"(^|/)(src/test/|__MACOSX/|module-info\.java)")
    return {n: text for n, text in files.items() if n.endswith(".java") and not unneeded.search(n)}


def _unzipped(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as jar:
            members = [member for member in jar.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > _MOST_BYTES:
                raise NoAnswer("refused", f"{path.name} unpacks to over {_MOST_BYTES >> 20} MB")
            return {member.filename: jar.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise NoAnswer(
            "unreadable", f"{path.name} is not a jar that can be read: {error}"
        ) from None


def confined(text: str) -> str:
    """A constant or an argument, with local paths turned into HDFS paths, which are redirected."""
    text = re.sub(rf"^(-D)?({_OVERRULED_KEY})\b", r"\1overruled.\2", text)
    if re.match(r"[A-Za-z]:[\\/]", text):
        return "/" + text.replace("\\", "/").replace(":", "")
    # U+0001 is where javac's pattern for "file:" + path puts the path.
    return re.sub(r"(^|[=,])file:(?=[/\x01]|$)", r"\1hdfs:", text, flags=re.IGNORECASE)


class Program:
    def __init__(self, files: Files, asked_main: str, job: str) -> None:
        manifest = re.sub(rb"\r?\n ", b"", files.get("META-INF/MANIFEST.MF", b"")).decode(
            "utf-8", "replace"
        )
        stated = dict(re.findall(r"^([\w-]+): *(\S+)", manifest, re.MULTILINE))
        # Eclipse's runnable jars name a loader of their own as Main-Class.
        main = asked_main or stated.get("Rsrc-Main-Class") or stated.get("Main-Class", "")
        package = re.escape(main.replace(".", "/").rpartition("/")[0])
        self.resources: dict[str, bytes] = {}
        self.classes: dict[str, ClassFile] = {}
        for name, content in files.items():
            is_own = not _LIBRARY.match(name) or bool(package and re.match(f"{package}/", name))
            if name.endswith(".class") and is_own and "__MACOSX/" not in name:
                try:
                    parsed = ClassFile(content)
                except ValueError as error:
                    raise NoAnswer("unreadable", f"{name} is {error}") from None
                self.classes[parsed.name] = parsed
            elif not _LEFT_OUT.fullmatch(name) and ".." not in name.split("/"):
                self.resources[name] = content
        self.main = self._choose_main(main, job)

    def _choose_main(self, asked: str, job: str) -> str:
        mains = sorted(
            name.replace("/", ".") for name, each in self.classes.items() if each.has_main
        )
        if asked in mains:
            return asked
        named = [name for name in mains if name.rpartition(".")[2] == (asked or job)]
        if len(chosen := named if asked else named or mains) == 1:
            return chosen[0]
        if not mains:
            raise NoAnswer("unreadable", "It has no class with a main method")
        problem = f"It has no main class {asked}" if asked else "It has several main classes"
        raise NoAnswer("unreadable", f"{problem}: give --main-class, one of {', '.join(mains)}")

    @cached_property
    def _used(self) -> list[ClassFile]:
        """The main class and all that it leads to. A jar often holds other exercises too."""
        used: dict[str, ClassFile] = {}
        pending = [self.main]
        while pending:
            name = pending.pop().replace(".", "/")
            if name in self.classes and name not in used:
                used[name] = self.classes[name]
                pending += sorted(used[name].classes | used[name].strings)
        return list(used.values())

    @property
    def has_static_state(self) -> bool:
        """Tasks that shared a JVM would share it, and could give another result."""
        return any(
            not (field.flags & FINAL and _CONSTANT_TYPE.fullmatch(field.descriptor))
            for each in self._used
            for field in each.fields
            if field.flags & STATIC and not field.flags & SYNTHETIC
        )

    def confined_files(self) -> dict[str, bytes]:
        """What its jar holds when it runs. Raises NoAnswer if that would not keep it confined."""
        if risks := self._risks():
            raise NoAnswer(
                "refused",
                f"Not run, since it could change data outside the scratch space: {risks[0]}. "
                "Remove that, or run it yourself and give its output to CheckOutput.",
            )
        classes = {f"{name}.class": _confined_class(each) for name, each in self.classes.items()}
        return self.resources | classes

    def _risks(self) -> list[str]:
        risks = []
        for each in self._used:
            name = each.name.replace("/", ".")
            calls = (call.partition("(")[0] for call in each.calls if _UNCONFINED_CALL.match(call))
            risks += [f"{name} calls {call.replace('/', '.')}" for call in sorted(calls)]
            stores = (text for text in sorted(each.strings) if re.search(_OTHER_STORE, text))
            risks += [f"{name} names {text}" for text in stores]
        unsafe = re.compile(rf"fs\.hdfs\.impl|\bfile:/|{_OTHER_STORE}".encode())
        for name, content in self.resources.items():
            if re.fullmatch(r"(?!log4j)[^/]*\.properties", name) and (
                found := unsafe.search(content)
            ):
                risks.append(f"{name} names {found[0].decode()}")
        return risks


def _confined_class(parsed: ClassFile) -> bytes:
    sets_store = bool(parsed.strings & {"fs.defaultFS", "fs.default.name"})
    return parsed.with_strings(  # to Hadoop, a file system named `local` is file:///
        lambda text: "hdfs:///" if sets_store and text == "local" else confined(text)
    )
