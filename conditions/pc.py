"""The settings of a lab PC. They stay on it, so that one protocol serves every PC."""

import platform
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from platformdirs import user_config_path
from pydantic import BeforeValidator, Field, model_validator

from conditions.disk import write_whole
from conditions.settings import Settings, lower_case, read_yaml, validated

Corner = Literal["top-left", "top-right", "bottom-left", "bottom-right"]
CORNERS = get_args(Corner)


class PcSettings(Settings):
    name: str | None = Field(default=None, max_length=60)
    """As the roster calls it."""
    monitor: int = Field(default=1, ge=1, le=16)
    width_cm: float | None = Field(default=None, ge=10, le=500)
    """Of the monitor's whole picture."""
    distance_cm: float | None = Field(default=None, ge=10, le=1000)
    serial: str | None = None
    baud: int = Field(default=115_200, ge=300, le=4_000_000)
    parallel: str | None = None
    pulse_ms: float | None = Field(default=None, ge=1, le=15)
    """How long a code stays before a 0 follows it. By default a serial port gets no 0."""
    photodiode: Annotated[Corner, BeforeValidator(lower_case)] | None = None

    @model_validator(mode="after")
    def _one_port(self) -> Self:
        if self.serial and self.parallel:
            raise ValueError("markers go to a serial or a parallel port; set the other to none")
        return self

    @property
    def label(self) -> str:
        return self.name or platform.node()

    @property
    def port(self) -> str | None:
        return self.serial or self.parallel


def pc_file() -> Path:
    return user_config_path("cuelab", appauthor=False) / "pc.yaml"


def read_pc() -> PcSettings:
    return _with_changes({})


def change_pc(changes: dict[str, Any]) -> PcSettings:
    """Save some of this PC's settings, and return them all. The text ``none`` resets one."""
    settings = _with_changes(changes)
    if changes:
        text = yaml.safe_dump(settings.model_dump(exclude_defaults=True), allow_unicode=True)
        write_whole(pc_file(), text.encode())
    return settings


def _with_changes(changes: dict[str, Any]) -> PcSettings:
    path = pc_file()
    values = (read_yaml(path) if path.is_file() else {}) | changes
    kept = {name: value for name, value in values.items() if str(value).lower() not in ("none", "")}
    return validated(path, kept, PcSettings)
