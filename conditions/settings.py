"""Reading YAML files into validated settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from conditions.errors import InputError

MAX_BYTES = 1_000_000


class Settings(BaseModel):
    """Frozen values that refuse a misspelt name."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


S = TypeVar("S", bound=Settings)


def lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _distinct(values: tuple) -> tuple:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice")
    return values


def distinct_keys(meaning: Callable[[str], object] = str.casefold) -> BeforeValidator:
    """Refuse two keys of a dictionary that mean the same, since one would be lost."""

    def check(entries: object) -> object:
        seen: dict[object, object] = {}
        for key in entries if isinstance(entries, dict) else ():
            first = seen.setdefault(meaning(str(key).strip()), key)
            if first != key:
                raise ValueError(f"'{first}' and '{key}' are the same, so it is set twice")
        return entries

    return BeforeValidator(check)


Distinct = AfterValidator(_distinct)
Seconds = Annotated[float, Field(gt=0, le=60)]
Degrees = Annotated[float, Field(ge=0.2, le=60)]
Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]


class _Loader(yaml.SafeLoader):
    """Leaves every value as it was typed, for the setting's own type to interpret.

    YAML itself would read 013 as 11, +1 as 1, and no as false.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would let the second of two equal keys win without a word.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is set twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp", "value", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda loader, node: node.value)


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file of ``name: value`` lines. Each value is text, or None if it is empty."""
    if not path.is_file():
        raise InputError(f"Cannot find {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of 1 MB for a settings file.")
    return parse_yaml(path.read_bytes(), path)


def parse_yaml(raw: bytes, path: Path | str) -> dict[str, Any]:
    try:
        values = yaml.load(raw, _Loader) or {}
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to be a settings file.") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold lines of the form 'name: value'.")
    return values


def validated(path: Path, values: dict[str, Any], kind: type[S]) -> S:
    """Return a file's values as settings, or raise `InputError` naming each faulty one."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{path}:\n{describe(error)}") from error


def read_settings(path: Path, kind: type[S]) -> S:
    return validated(path, read_yaml(path), kind)


def describe(error: ValidationError) -> str:
    """List a validation error's faults, one to a line."""
    plain = {"extra_forbidden": "not a known setting", "missing": "missing"}
    lines = []
    for fault in error.errors()[:10]:
        cause = plain.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        if fault["type"].endswith("_parsing"):
            cause = f"is '{str(fault['input'])[:40]}'. {cause.partition(',')[0]}"
        lines.append(f"  {'.'.join(map(str, fault['loc'])) or 'settings'}: {cause}")
    return "\n".join(lines)
