"""Exporting a study in the Brain Imaging Data Structure, as behavioural events."""

import json
import re
import shutil
import unicodedata
from pathlib import Path

import pandas as pd

from conditions import VERSION
from conditions.columns import PHASES, Column
from conditions.console import progress
from conditions.errors import InputError
from conditions.materials import picture_root
from conditions.methods import methods
from conditions.protocol import SummationProtocol
from conditions.sessions import Recording, recordings, unmatched_exclusions
from conditions.study import Study
from conditions.tables import write_table
from stimuli.drawing import draw
from stimuli.items import Compound, Item, Picture
from stimuli.pictures import SHIPPED

STIMULUS_PX = 448

_RENAMED = {"rt": "response_time"}
_PER_PERSON = ("participant", "experiment")
_PARTICIPANTS = (
    Column("experiment", "text", "The experiment that they sat."),
    Column("source", "text", "Whether they are a person.", levels=("real", "simulated")),
    Column("group", "text", "Their summation group."),
    Column("slot", "integer", "Their number in the counterbalancing."),
    Column("protocol", "text", "The version of the protocol, as stored under code/."),
    Column("state", "text", "Whether the session finished, stopped early or is unfinished."),
    Column("exclusion", "text", "The exclusion rule that a finished session fails, if any."),
)


def export_bids(study: Path | str | None, out: Path | str) -> pd.DataFrame:
    """Write a study's sessions as a BIDS data set, and return its table of participants.

    Real sessions are exported, or simulated ones if there are no others. Pilots, PC names and dates
    are left out, and so is everyone on the exclusion list, who may have withdrawn consent.
    """
    folder, out = Study.existing(study), Path(out)
    if strangers := unmatched_exclusions(folder):
        raise InputError(f"{strangers[0]} Correct it, so that nobody is shared by mistake.")
    sessions = [
        r
        for r in recordings(folder)
        if not folder.exclusions.reason(r.participant, r.plan.setup.experiment)
    ]
    sessions = [r for r in sessions if r.plan.source == "real"] or [
        r for r in sessions if r.plan.source == "simulated"
    ]
    sessions = [r for r in sessions if len(r.table(next(iter(r.plan.n_trials))))]
    if not sessions:
        raise InputError(f"There are no sessions to export in {folder.root}.")
    if out.exists() and any(out.iterdir()):
        raise InputError(
            f"{out} is not empty. Name a new folder, so that no old file stays in the export."
        )

    people, stimuli = [], dict[Item, str]()
    for label, session in progress(_labels(sessions).items(), len(sessions), "Exporting"):
        plan = session.plan
        for phase in plan.n_trials:
            _write_events(folder, session, phase, label, stimuli, out)
        fault = session.performance_fault() if session.state == "finished" else None
        about = (plan.setup.experiment, plan.source, plan.group, plan.slot, plan.setup.version)
        people.append((f"sub-{label}", *about, session.state, fault))
        settings = plan.setup.model_dump(
            mode="json", exclude={"protocol": {"pictures", "texts", "design"}, "texts": {"font"}}
        )
        _write_json(out / "code" / f"{plan.setup.experiment}_{plan.setup.version}.json", settings)
    participants = pd.DataFrame(
        people, columns=["participant_id", *(c.name for c in _PARTICIPANTS)]
    )
    _write_tsv(out / "participants.tsv", participants)
    _write_json(out / "participants.json", _sidecar(_PARTICIPANTS))
    _write_stimuli(stimuli, out / "stimuli")
    _describe(sessions, out)
    return participants


def _labels(sessions: list[Recording]) -> dict[str, Recording]:
    """Label sessions with letters and digits. One ID may be two people in two experiments."""
    several = len({session.plan.setup.experiment for session in sessions}) > 1
    labels: dict[str, Recording] = {}
    for session in sessions:
        prefix = _label(session.plan.setup.experiment) + "x" if several else ""
        label = prefix + _label(session.participant) or "x"
        while label.lower() in map(str.lower, labels):
            label += "x"
        labels[label] = session
    return labels


def _label(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))


def _write_events(
    study: Study, session: Recording, phase: str, label: str, stimuli: dict[Item, str], out: Path
) -> None:
    table, setup = session.table(phase), session.plan.setup
    if table.empty:
        return
    columns = [c for c in PHASES[setup.paradigm][phase] if c.name not in _PER_PERSON]
    names = dict.fromkeys(["onset", "duration", *(column.name for column in columns)])
    events = table[list(names)].rename(columns=_RENAMED)
    if phase != "nback":
        shown = _shown(study, session, table)
        events["stim_file"] = [
            item and stimuli.setdefault(item, _file_name(item, len(stimuli))) for item in shown
        ]
    task = _label(setup.experiment) + phase
    _write_tsv(out / f"sub-{label}" / "beh" / f"sub-{label}_task-{task}_events.tsv", events)
    _write_json(out / f"task-{task}_events.json", {"TaskName": task, **_sidecar(columns)})


def _shown(study: Study, session: Recording, table: pd.DataFrame) -> list[Item | None]:
    plan, protocol = session.plan, session.plan.setup.protocol
    if isinstance(protocol, SummationProtocol):
        shades = protocol.groups[str(plan.group)].shades_of
        return [
            Compound(row.compound, shades(row.compound), int(row.rotation), 1)
            for row in table.itertuples()
        ]
    root = picture_root(study, protocol)
    planned = (
        plan.blocks[int(row.block) - 1].stimuli[int(row.stimulus) - 1] for row in table.itertuples()
    )
    return [
        Picture(root / each.picture, each.noun, 1) if each.picture else None for each in planned
    ]


def _file_name(item: Item, number: int) -> str:
    assert isinstance(item, Picture | Compound)
    name = _label(item.noun) if isinstance(item, Picture) else f"{item.cues}-{item.rotation}"
    return f"{number + 1:03}_{name}.png"


def _write_stimuli(stimuli: dict[Item, str], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for item, name in stimuli.items():
        # Drawn afresh, because a photograph's own file may say where and when it was taken.
        image = draw(item, STIMULUS_PX)
        image.info.clear()
        image.save(folder / name)
    if any(isinstance(item, Picture) and item.path.is_relative_to(SHIPPED) for item in stimuli):
        for name in ("CREDITS.md", "Apache-2.0.txt", "catalogue.csv"):
            shutil.copyfile(SHIPPED.parent / name, folder / name)


def _describe(sessions: list[Recording], out: Path) -> None:
    setups = {(s.plan.setup.experiment, s.plan.setup.version): s.plan.setup for s in sessions}
    name = ", ".join(dict.fromkeys(experiment for experiment, _ in setups))
    if sessions[0].plan.source == "simulated":
        name = f"SIMULATED data: {name}"
    generator = {"Name": "cuelab", "Version": VERSION}
    description = {
        "Name": name,
        "BIDSVersion": "1.10.0",
        "DatasetType": "raw",
        "GeneratedBy": [generator],
    }
    _write_json(out / "dataset_description.json", description)
    paragraphs = [
        name,
        f"{len(sessions)} session(s). participants.tsv says which finished and which fail an "
        "exclusion rule. Pilots, and people whom the experimenter listed for exclusion, are not "
        "included.",
        *(
            f"{experiment}, protocol {version}: {methods(setup)}"
            for (experiment, version), setup in setups.items()
        ),
    ]
    (out / "README").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def _sidecar(columns: list[Column] | tuple[Column, ...]) -> dict[str, object]:
    return {
        _RENAMED.get(column.name, column.name): {
            "Description": column.meaning.replace("empty", "n/a"),
            **({"Units": column.unit} if column.unit else {}),
            **({"Levels": {level: level for level in column.levels}} if column.levels else {}),
        }
        for column in columns
    }


def _write_tsv(path: Path, table: pd.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(path, table, sep="\t", na_rep="n/a", float_format="%.12g")


def _write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
