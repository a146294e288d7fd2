"""Making a study folder, and adding an experiment to one."""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from conditions.disk import write_whole
from conditions.errors import InputError, unknown
from conditions.files import DEFAULTS
from conditions.registry import PARADIGMS, SHIPPED_PARADIGMS
from conditions.study.folder import SHIPPED, STUDY_FILE, Study
from conditions.study.ids import MAX_ID_LENGTH, experiment_key, is_experiment_name
from conditions.study.inventory import take_inventory
from conditions.study.materials import read_protocol
from conditions.tables.delimited import decoded
from conditions.tables.finding import SUFFIXES, table_file
from conditions.tables.writing import table_bytes
from experiments.launch import shipped_script

STUDY_SETTINGS = """\
# The seed decides every plan. Keep it the same on all PCs, and for the whole study.
seed: {seed}
experiments: [{experiments}]
"""


def init_study(
    study: Study,
    experiments: Sequence[str] = (),
    participants: int = 30,
    pcs: int = 1,
    seed: int | None = None,
) -> list[str]:
    """Give a study a seed, a roster and editable materials.

    Parameters
    ----------
    experiments
        What the study runs; by default every shipped experiment.
    participants, pcs
        The roster's length, and the number of PCs to spread it over.
    seed
        By default that of the sessions already in the folder, or else a random one.

    Returns
    -------
    list of str
        The files that were there already, and have been kept as they were.
    """
    if study.initialised:
        raise InputError(f"{study.root} is already a study. Edit its files, or name a new folder.")
    names = [study.experiment_name(name) for name in experiments] or list(study.protocols)
    if seed is None:
        real = [s.plan.setup.seed for s in take_inventory(study).sessions if s.source == "real"]
        seed = real[0] if real else secrets.randbelow(10**9)
    shipped = [DEFAULTS / "texts.yaml", *sorted(DEFAULTS.glob("*/*"))]
    files = {path.relative_to(DEFAULTS).as_posix(): path.read_bytes() for path in shipped}
    files["roster.csv"] = table_bytes(_roster(participants, pcs))
    files["exclusions.csv"] = b"participant,reason,experiment\n"
    kept = []
    for name, data in files.items():
        path = study.root / name
        own = table_file(path.parent, path.stem) if path.suffix == ".csv" else path
        held = own.read_bytes() if own and own.exists() else b""
        # A file that a full disk cut short is the beginning of ours. A shorter table is not cut.
        is_cut = data.startswith(held) and not (path.suffix == ".csv" and held.endswith(b"\n"))
        if is_cut:
            write_whole(own or path, data)
        elif held != data:
            kept.append(name)
    # Last, since this file is what makes the folder a study.
    settings = STUDY_SETTINGS.format(seed=seed, experiments=", ".join(names))
    write_whole(study.root / STUDY_FILE, settings.encode())
    return kept


def add_experiment(
    study: Study, name: str, template: str, *, own_script: bool = False
) -> list[Path]:
    """Add an experiment that starts as a copy of another, and return its files, to be edited.

    ``template`` is a shipped experiment, or else one of the study's own. With ``own_script`` the
    script is copied too, and the new protocol runs that copy.
    """
    if not study.initialised:
        raise InputError(f"{study.root} is not a study yet. Make it one with: cuelab init")
    name = _new_name(study, name)
    templates = {experiment_key(each): (study, each) for each in study.own_protocols}
    templates |= {experiment_key(each): (SHIPPED, each) for each in SHIPPED.own_protocols}
    if experiment_key(template) not in templates:
        raise unknown("template", template, templates)
    origin, template = templates[experiment_key(template)]
    protocol = read_protocol(origin, origin.own_protocols[template])
    text = _text_of(origin.own_protocols[template])

    # A table that the template names is copied, so that editing one experiment changes no other.
    files, paradigm = {}, protocol.paradigm
    for setting, value in protocol.model_dump().items():
        if isinstance(value, str) and Path(value).suffix in SUFFIXES:
            named = origin.files.own(value)
            table = table_file(named.parent, named.stem) or named
            files[f"designs/{name}{table.suffix}"] = table.read_bytes()
            text = _with_setting(text, setting, f"designs/{name}{table.suffix}")
    if own_script:
        shipped = None if protocol.script else PARADIGMS[protocol.paradigm].script
        script = origin.files.own(protocol.script or "")
        code = _text_of(shipped_script(template, shipped) if shipped else script)
        code = re.sub(r'run_script\("[^"]*"', f'run_script("{name}"', code)
        if paradigm not in SHIPPED_PARADIGMS:  # The copy declares a paradigm of its own.
            code, paradigm = re.sub(f"([\"']){re.escape(paradigm)}\\1", f'"{name}"', code), name
        files[f"scripts/{name}.py"] = code.encode()
        text = _with_setting(text, "script", f"scripts/{name}.py")
    files[f"protocols/{name}.yaml"] = _with_setting(text, "paradigm", paradigm).encode()

    for file, data in files.items():
        if (path := study.root / file).exists() and path.read_bytes() != data:
            raise InputError(f"{path} is there already. Choose another name.")
    names = ", ".join([*study.experiments, name])
    settings = _with_setting(_text_of(study.root / STUDY_FILE), "experiments", f"[{names}]")
    for file, data in files.items():
        write_whole(study.root / file, data)
    write_whole(study.root / STUDY_FILE, settings.encode())
    return [study.root / file for file in reversed(files)]


def _roster(participants: int, pcs: int) -> pd.DataFrame:
    seats = [
        # Each wave starts one PC further on, or six PCs would each get one block order.
        (f"{index + 1:03}", index + 1, f"PC {(index + index // pcs) % pcs + 1}")
        for index in range(participants)
    ]
    return pd.DataFrame(seats, columns=["participant", "slot", "pc"])


def _new_name(study: Study, typed: str) -> str:
    name = typed.strip().lower()
    if not is_experiment_name(name) or name == "null":
        raise InputError(
            f"'{typed}' cannot name an experiment. Use up to {MAX_ID_LENGTH} letters, digits, "
            "hyphens and underscores, and start and end with a letter or digit."
        )
    # The shipped names bring their own scripts and exclusion rules wherever they appear.
    taken = [*study.experiments, *study.own_protocols, *SHIPPED.own_protocols]
    if experiment_key(name) in map(experiment_key, taken):
        raise InputError(f"There is already an experiment {name}. Choose another name.")
    return name


def _text_of(path: Path) -> str:
    return decoded(path.read_bytes()).replace("\r\n", "\n")


def _with_setting(text: str, name: str, value: str) -> str:
    """Set one top-level value in YAML text, leaving the comments and all else as they are."""
    document: Any = yaml.compose(text)
    for key, old in document.value:
        if key.value == name:
            is_block_list = isinstance(old, yaml.SequenceNode) and not old.flow_style
            end = (old.value[-1] if is_block_list else old).end_mark.index
            return f"{text[: key.end_mark.index]}: {value}{text[end:]}"
    return f"{text.rstrip()}\n{name}: {value}\n"
