"""Where a session is saved when its study's drive fails, and finding it there again."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from conditions.errors import InputError
from conditions.study.copies import is_part_of
from conditions.study.scanning import scan_folder
from conditions.study.session import StoredSession


def rescue_root() -> Path:
    return Path.home() / "cuelab-rescued"


def rescued_sessions() -> list[StoredSession]:
    return [StoredSession(folder) for folder in scan_folder(rescue_root()).sessions]


def rescued_beyond(held: Iterable[StoredSession]) -> list[StoredSession]:
    """List the sessions rescued on this PC that are among these, and hold more than they do."""
    sessions, found = list(held), []
    for rescued in rescued_sessions():
        copies = [each for each in sessions if each.code == rescued.code and not each.unreadable]
        with suppress(InputError):
            if rescued.code and copies and not any(is_part_of(rescued, copy) for copy in copies):
                found.append(rescued)
    return found
