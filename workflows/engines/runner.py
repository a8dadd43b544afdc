"""mrjob's Hadoop runner, made to start one JVM for each step in place of thirteen."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mrjob.fs.composite import CompositeFilesystem
from mrjob.fs.local import LocalFilesystem
from mrjob.hadoop import HadoopJobRunner
from mrjob.logs.step import _interpret_hadoop_jar_command_stderr


class LeanRunner(HadoopJobRunner):  # type: ignore[misc]
    """Leaves files and the client process to its caller, and keeps the building of each step."""

    def __init__(
        self,
        upload: Callable[[dict[str, Path]], None],
        submit: Callable[[list[str]], tuple[int, list[str]]],
        files_url: str,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._upload_mgr.prefix = f"{files_url}/"
        self._upload = upload
        self._submit = submit
        self._fs = CompositeFilesystem()
        self._fs.add_fs("local", LocalFilesystem())

    def get_hadoop_version(self) -> str:
        return "2.7.3"  # mrjob asks only to choose between Hadoop 1's names and all later ones

    def get_hadoop_bin(self) -> list[str]:
        return []

    def _jobconf_for_step(self, step_num: int) -> dict[str, str]:
        """Keep streaming from adding a tab to result lines that have none, where it can be."""
        step, settings = self._get_step(step_num), super()._jobconf_for_step(step_num)
        if step_num + 1 == self._num_steps() and "combiner" not in step:
            settings[f"stream.{'reduce' if 'reducer' in step else 'map'}.output"] = "keyonlytext"
        return dict(settings)

    def _dest_in_wd_mirror(self, path: str, name: str) -> str | None:
        return None if "://" in path else posixpath.join(self._upload_mgr.prefix, name)

    def _upload_local_files(self) -> None:
        files = self._working_dir_mgr.name_to_path
        shipped = {**files("file"), **files("archive_file")}
        self._upload({name: Path(path) for name, path in shipped.items() if "://" not in path})

    def _run_hadoop(self, hadoop_args: list[str], env: object, record_callback: object) -> object:
        status, lines = self._submit(hadoop_args)
        return status, _interpret_hadoop_jar_command_stderr(line.encode() for line in lines)
