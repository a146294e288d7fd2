"""Bringing the sessions of several PCs into one study folder."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

import pandas as pd

from conditions.errors import InputError
from conditions.sessions import (
    EVENTS_FILE,
    PLAN_FILE,
    Recording,
    conflicts,
    find_recording,
    recordings,
)
from conditions.study import Study
from experiments.runtime.record import write_whole


def gather(study: Study, sources: Iterable[Path]) -> pd.DataFrame:
    """Copy every session under the source folders into the study, and say what became of each.

    It is safe to repeat. A session that has grown since the last time gains its new rows. One
    whose ID is taken by different data goes to ``conflicts``. No recorded row is overwritten.
    """
    folders = []
    for source in sources:
        found = [path.parent for path in sorted(source.resolve().rglob(PLAN_FILE))]
        if not found:
            raise InputError(f"There are no sessions in {source}.")
        own = [study.root.resolve() / part for part in ("data", "pilot", "conflicts")]
        folders += [folder for folder in found if not any(map(folder.is_relative_to, own))]
    results = []
    for folder in folders:
        try:
            result = _gather_one(study, Recording(folder))
        except InputError as error:
            result = f"NOT COPIED: {error}"
        results.append((folder.parent.name, folder.name, result, str(folder)))
    return pd.DataFrame(results, columns=["experiment", "participant", "result", "from"])


def _gather_one(study: Study, source: Recording) -> str:
    experiment = source.plan.setup.experiment
    files = _files(source)
    home = study.sessions_folder(experiment, pilot=source.plan.source == "pilot")
    # A session is known by its first event, so it is found again under any folder name.
    for copy in [*recordings(study), *recordings(study, pilot=True), *conflicts(study)]:
        if _first_event(copy) != _first_event(source):
            continue
        held = _files(copy)
        if all(held.get(name, b"").startswith(data) for name, data in files.items()):
            return "already here"
        grown = all(files.get(name, data).startswith(data) for name, data in held.items())
        if grown and copy.state == "unfinished":
            _write(copy.folder, files)
            return "new trials added"
    if find_recording(home, source.participant) is None:
        _write(home / source.participant, files)
        return "copied"
    aside = (study.root / "conflicts" / experiment / f"{source.participant}-{n}" for n in count(2))
    _write(next(folder for folder in aside if not folder.exists()), files)
    return "CONFLICT: this ID already has different data"


def _first_event(recording: Recording) -> bytes:
    path = recording.folder / EVENTS_FILE
    return path.read_bytes().partition(b"\n")[0] if path.is_file() else b""


def _files(recording: Recording) -> dict[str, bytes]:
    paths = (path for path in recording.folder.iterdir() if path.is_file())
    names = [path.name for path in paths if path.suffix in (".csv", ".json", ".jsonl", ".bak")]
    return {name: recording.contents(name) for name in names}


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """Copy so that an interruption leaves nothing, or an unfinished session to extend later."""
    target = folder if folder.exists() else folder.parents[2] / ".gathering"
    target.mkdir(parents=True, exist_ok=True)
    if target != folder:
        for leftover in target.iterdir():
            leftover.unlink()
    for name in sorted(files, key=lambda name: name == EVENTS_FILE):
        write_whole(target / name, files[name])
    if target != folder:
        folder.parent.mkdir(parents=True, exist_ok=True)
        target.rename(folder)
