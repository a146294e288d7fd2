"""A study folder: its settings, its own copies of the materials, and where its sessions lie."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Annotated

from pydantic import AfterValidator, Field

from conditions.errors import InputError
from conditions.exclusions import ExclusionList, read_exclusions
from conditions.protocol import EXPERIMENTS, experiment_name
from conditions.roster import Seat, read_roster
from conditions.settings import Settings, read_settings
from conditions.tables import table_file

DEFAULTS = Path(__file__).parent / "defaults"
DEFAULT_SEED = 1


class StudySettings(Settings):
    seed: int
    experiments: tuple[Annotated[str, AfterValidator(experiment_name)], ...] = Field(
        default=tuple(EXPERIMENTS), min_length=1
    )


@dataclass(frozen=True)
class Study:
    """A study folder. Until ``cuelab init`` has filled it, it uses the shipped materials."""

    root: Path

    @classmethod
    def at(cls, folder: Path | str | None) -> "Study":
        """Open the named folder, or ``cuelab`` in the user's home."""
        return cls(Path(folder).expanduser().absolute() if folder else Path.home() / "cuelab")

    @classmethod
    def existing(cls, folder: Path | str | None) -> "Study":
        """Like `at`, but refuse a mistyped folder, which would mean the shipped materials."""
        study = cls.at(folder)
        if folder and not study.root.is_dir():
            raise InputError(f"There is no folder {study.root}. Make a study with: cuelab init")
        if not study.initialised and not (study.root / "data").is_dir():
            near = [*study.root.glob("*/study.yaml"), study.root.parent / "study.yaml"]
            for settings in filter(Path.is_file, near):
                raise InputError(f"{study.root} is not a study. Did you mean {settings.parent}?")
        return study

    @classmethod
    def or_shipped(cls, folder: Path | str | None) -> "Study":
        """Open a study to read its materials, or the shipped ones if none is named."""
        return cls.existing(folder or DEFAULTS)

    @property
    def initialised(self) -> bool:
        return (self.root / "study.yaml").is_file()

    @property
    def description(self) -> str:
        """Where it is, and whether it falls back on the shipped materials."""
        shipped = " (not made by cuelab init: shipped protocols, no roster)"
        return f"Study: {self.root}{'' if self.initialised else shipped}"

    @cached_property
    def settings(self) -> StudySettings:
        if self.initialised:
            return read_settings(self.root / "study.yaml", StudySettings)
        return StudySettings(seed=DEFAULT_SEED)

    @cached_property
    def roster(self) -> tuple[Seat, ...]:
        path = table_file(self.root, "roster")
        return read_roster(path) if path else ()

    @cached_property
    def exclusions(self) -> ExclusionList:
        return read_exclusions(table_file(self.root, "exclusions"))

    def path(self, name: str) -> Path:
        """Resolve a path from a settings file, which may be written with either slash."""
        return self.root / PureWindowsPath(name).as_posix()

    def file(self, name: str) -> Path:
        """Find one of the materials.

        An initialised study never falls back on a shipped file: a copy that went missing
        would silently change the experiment.
        """
        own = self.path(name)
        return own if own.exists() or self.initialised else DEFAULTS / name

    def sessions_folder(self, experiment: str, *, pilot: bool = False) -> Path:
        return self.root / ("pilot" if pilot else "data") / experiment
