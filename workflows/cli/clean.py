"""Remove what runs wrote, in the output folder and in HDFS."""

import argparse
import shutil
from contextlib import suppress
from pathlib import Path

from workflows import cluster
from workflows.cli.options import WHOLE_LAB, take_luigi_options, task_named
from workflows.errors import LabError
from workflows.storage.folder import STATE, OutputFolder, identity
from workflows.tasks import lifetime
from workflows.tasks.verify import ENGINES, VerifyEngines
from workflows.terminal import near, say


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only list what would be removed")
    take_luigi_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with task_named(WHOLE_LAB, arguments.luigi_options) as task, lifetime.Run() as locks:
        top = task.folder
        folders = [top, *map(task.clone(VerifyEngines).folder_of, ENGINES)]
        used = [folder for folder in folders if (folder.state / "lock").exists()]
        if not arguments.dry_run:
            for folder in used:
                locks.hold(folder)
        if not used:
            say(f"{near(top.path)} holds nothing that hadoop-lab wrote.")
        for folder in used:
            _clean_folder(folder, top.path, arguments.dry_run)
        _clean_hdfs(folders, arguments.dry_run)
    return 0


def _clean_folder(folder: OutputFolder, top: Path, dry_run: bool) -> None:
    claims = {
        folder.path / file: known
        for name in folder.record_names()
        for file, known in folder.record(name).files.items()
        if not file.startswith(f"{STATE}/")
    }
    for path, known in sorted(claims.items()):
        if (now := identity(path)) is None:
            continue
        if now != known:
            say(f"Kept {near(path)}, which has been edited since it was written")
            continue
        if not dry_run:
            path.unlink()
        _tell(near(path), dry_run)
    if not dry_run:
        shutil.rmtree(folder.state)
        for path in [*claims, folder.state]:
            _prune(path.parent, top)
    _tell(near(folder.state), dry_run)


def _prune(path: Path, top: Path) -> None:
    with suppress(OSError):  # not empty, or gone already
        while top in path.parents:
            path.rmdir()
            path = path.parent


def _clean_hdfs(folders: list[OutputFolder], dry_run: bool) -> None:
    try:
        found = cluster.connect()
        homes = [home for each in folders if found.hdfs.glob(home := found.home_of(each.path))]
    except LabError as error:
        say(f"HDFS is left as it is. {error}")
        return
    if not dry_run:
        found.hdfs.delete(homes)
    for home in homes:
        _tell(found.hdfs_url + home, dry_run)


def _tell(place: object, dry_run: bool) -> None:
    say(f"{'Would remove' if dry_run else 'Removed'} {place}")
