"""Reading YAML files into validated settings."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from conditions.errors import InputError

MAX_BYTES = 1_000_000


class Settings(BaseModel):
    """Frozen values that refuse a misspelt name."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


S = TypeVar("S", bound=Settings)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would let the second of two equal keys win without a word.
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is set twice", problem_mark=key.start_mark
                )
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def read_settings(path: Path, kind: type[S]) -> S:
    """Read a YAML file, or raise `InputError` naming the file and each faulty setting."""
    if not path.is_file():
        raise InputError(f"Cannot find {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of 1 MB for a settings file.")
    try:
        return kind.model_validate(yaml.load(path.read_bytes(), _Loader) or {})
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}.") from error
    except ValidationError as error:
        raise InputError(f"{path}:\n{describe(error)}") from error


def describe(error: ValidationError) -> str:
    """List a validation error's faults, one to a line."""
    plain = {"extra_forbidden": "not a known setting", "missing": "missing"}
    return "\n".join(
        f"  {'.'.join(map(str, fault['loc'])) or 'settings'}: "
        + plain.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()[:10]
    )
