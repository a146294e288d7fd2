"""The study and experiment that were last open on this PC."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from pydantic import ValidationError

from conditions.disk import write_whole
from conditions.settings import Settings
from conditions.study.folder import DATA, Study


class Memory(Settings):
    study: str = ""
    experiment: str = ""


def recall() -> Memory:
    """With nothing remembered, take the default study if it has been used."""
    with suppress(OSError, ValidationError):
        return Memory.model_validate_json(_file().read_bytes())
    default = Study.at(None)
    is_used = default.initialised or (default.root / DATA).is_dir()
    return Memory(study=str(default.root) if is_used else "")


def remember(study: Study, experiment: str) -> None:
    with suppress(OSError):
        memory = Memory(study=str(study.root), experiment=experiment)
        write_whole(_file(), memory.model_dump_json().encode())


def _file() -> Path:
    return user_state_path("cuelab") / "launcher.json"
