"""Associative models by name, with settings as in ``subsampling:eta=1/30:salience_B=0.5``."""

import re
from collections.abc import Mapping
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any

from analysis.associative.models.base import Model
from analysis.associative.models.error_correcting import (
    Grouping,
    Pearce,
    ReplacedElements,
    RescorlaWagner,
)
from analysis.associative.models.subsampling import Arbitration, Subsampling
from conditions.errors import InputError, unknown

MODELS: dict[str, Model] = {
    "subsampling": Subsampling(),
    "rescorla_wagner": RescorlaWagner(),
    "pearce": Pearce(),
    "replaced_elements": ReplacedElements(),
    "grouping": Grouping(),
    "arbitration": Arbitration(),
}

_PER_CUE = {"salience": "saliences", "replacement": "replacements", "shade": "shades"}


def get_model(text: str) -> Model:
    """Return the named model, with the settings that follow its name."""
    name, *settings = (part.strip().lower() for part in text.split(":"))
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    model = MODELS[name]
    own = [field.name for field in fields(model)]
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        per_cue = re.fullmatch(r"(salience|shade)_([a-z])|(replacement)_([a-z]{2})", key)
        change: dict[str, Any]
        if per_cue and _PER_CUE[kind := per_cue[1] or per_cue[3]] in own:
            cues = (per_cue[2] or per_cue[4]).upper()
            entry = {cues: value if kind == "shade" else _number(key, value)}
            change = {_PER_CUE[kind]: getattr(model, _PER_CUE[kind]) | entry}
        elif key == "unique_cues" and key in own:
            if value not in ("0", "1", "true", "false"):
                raise InputError(f"unique_cues must be 1 or 0, not '{value}'.")
            change = {key: value in ("1", "true")}
        elif key in own and key not in _PER_CUE.values():
            change = {key: _number(key, value)}
        else:
            examples = {
                "saliences": "salience_A",
                "replacements": "replacement_AX",
                "shades": "shade_A",
            }
            raise unknown(f"setting of {name}:", key, [examples.get(field, field) for field in own])
        model = replace(model, **change)
    return model


def with_shades(model: Model, shades: Mapping[str, str]) -> Model:
    """Show a group's colours to a model that can see them, unless it was given its own."""
    if isinstance(model, Grouping):
        return replace(model, shades={**shades, **model.shades})
    return model


def _number(key: str, text: str) -> float:
    high = 1000 if key == "eta" else 1
    if re.fullmatch(r"\d*\.?\d+|\d+/[1-9]\d*", text) and (value := Fraction(text)) <= high:
        return float(value)
    raise InputError(f"{key} must be a number from 0 to {high}, not '{text}'.")
