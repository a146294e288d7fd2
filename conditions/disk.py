"""Writing files so that a crash or a full disk leaves none half written."""

import errno
import os
import shutil
import sys
import uuid
from contextlib import suppress
from itertools import count
from pathlib import Path

DRAFT = ".part"
BACKUP = ".bak"


def write_through(path: Path, data: bytes, mode: str) -> None:
    """Write, and return only once the disk has it."""
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        _sync(file.fileno())


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the data in the drive's own cache. Network drives know only fsync.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def check_writable(folder: Path) -> None:
    """Raise `OSError` unless a file can be made in a folder. `tempfile` would hang on Windows."""
    probe = folder / f".cuelab-{uuid.uuid4().hex}"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        probe.write_bytes(b"test")
    finally:
        with suppress(OSError):
            probe.unlink()


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that a crash leaves either all of the old one or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + DRAFT)
    try:
        write_through(draft, data, "wb")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep_beside(path: Path, data: bytes) -> None:
    """Keep another version of a file as ``NAME.1.bak``, unless such a copy is there already."""
    for number in count(1):
        copy = path.with_name(f"{path.name}.{number}{BACKUP}")
        if not copy.exists():
            write_whole(copy, data)
        if copy.read_bytes() == data:
            return


def free_folder(wanted: Path) -> Path:
    """Return the wanted folder, or else ``NAME-2`` and so on, whichever first holds nothing."""
    folder, number = wanted, 1
    while os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        number += 1
        folder = wanted.with_name(f"{wanted.name}-{number}")
    return folder


def move_folder(folder: Path, wanted: Path) -> Path:
    """Move a folder to a `free_folder`, and return where it went."""
    target = free_folder(wanted)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        target.rmdir()
    try:
        return folder.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return Path(shutil.move(folder, target))  # A study's folder is linked to another drive.
