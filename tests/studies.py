"""Short studies, and a participant whose answers depend only on what is on the screen."""

import csv
import zlib
from pathlib import Path

import yaml

from conditions.study import Study
from experiments.devices.virtual import VirtualDevice
from experiments.lab.new_study import init_study
from experiments.runtime.launch import Request, run
from experiments.runtime.scenes import Click, Press
from experiments.runtime.screens import BUTTON, rating_target

TIMING = {"onset", "duration", "dropped_frames", "rt", "first_rt", "after_break"}


def edit(study, name, **changes):
    """Change a YAML file of a study. A dict updates the section of that name."""
    path = study.root / name
    settings = yaml.safe_load(path.read_bytes())
    for key, value in changes.items():
        merge = isinstance(value, dict) and isinstance(settings.get(key), dict)
        settings[key] = settings[key] | value if merge else value
    path.write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")


def short_study(folder, **init):
    """Make a study in which each experiment takes a few seconds."""
    study = Study.at(folder)
    init_study(study, seed=7, **init)
    learning = {
        **{"set_sizes": [3], "blocks_per_cell": 1, "practice_blocks": 0, "closing_blocks": 0},
        **{"presentations": 2, "deadline_s": 0.6, "feedback_s": 0.05, "fixation_s": 0.05},
    }
    edit(study, "protocols/rlwm-exp1.yaml", learning=learning, exclude_below=None)
    edit(
        study,
        "protocols/rlwm-exp2.yaml",
        learning=learning,
        nback={
            "levels": [2],
            "scored_trials": 3,
            "letter_s": 0.1,
            "deadline_s": 0.5,
            "interval_s": 0.55,
        },
        test={"passes": 1, "deadline_s": 0.6, "fixation_s": 0.05},
    )
    for name in ("summation-exp1", "summation-exp2a", "summation-exp2b"):
        pauses = {"blank_s": 0.15, "correct_s": 0.02, "incorrect_s": 0.04, "outcome_s": 0.02}
        edit(study, f"protocols/{name}.yaml", **pauses)
        design = study.root / "designs" / f"{name}.csv"
        text = design.read_text(encoding="utf-8").replace(",30\n", ",1\n").replace(",2\n", ",1\n")
        design.write_text(text, encoding="utf-8")
    return Study.at(folder)


def scripted(scene):
    """Answer each scene in one fixed way, using every kind of input."""
    item = scene.items[0].item if scene.items else None
    match scene.kind:
        case "page" | "preview" | "end":
            return [Press("escape", 0.1), Press("space", 0.3)]
        case "stimulus":
            name = item.text if hasattr(item, "text") else "/".join(item.path.parts[-2:])
            code = zlib.crc32(name.encode())
            return [] if code % 7 == 0 else [Press("x", 0.03), Press("jkl"[code % 3], 0.1)]
        case "letter":
            return [Press("space", 0.2)] if item.text < "M" else []
        case "rating":
            return _rate(scene, item.cues)
        case "staff" if scene.targets:
            return [Click(scene.targets[0].x, scene.targets[0].y, 0.05)]
        case "staff" if "\nPress " in item.text and "Equipment" in item.text:
            return [Press(item.text.split()[-1].lower().replace("enter", "return"), 0.05)]
    return []


def _rate(scene, cues):
    def click(rating, time):
        target = next(t for t in scene.targets if t.name == rating_target(rating))
        return Click(target.x, target.y, time)

    def keys(*names):
        return [Press(name, 0.05 * place) for place, name in enumerate(names, 1)]

    confirm = Click(BUTTON.x, BUTTON.y, 0.2)
    return {
        "AXY": [click(20, 0.05), click(10, 0.12), confirm, Click(BUTTON.x, BUTTON.y, 0.26)],
        "BXY": keys("return", "1", "0", "return"),
        "CXY": [click(0, 0.05), confirm],
        "DXY": keys("1", "left", "left", "return"),
        "ABX": [click(35, 0.05), Press("return", 0.2)],
        "ABY": keys("3", "4", "right", "right", "num_enter"),
    }[cues]


def run_virtual(study, experiment, participant="001", person=scripted, check=False, **request):
    return run(
        Request(study, experiment, participant, **request),
        lambda: VirtualDevice(person),
        check=check,
    )


def rows(folder, without=TIMING):
    """Read a session's files with no help from cuelab."""
    tables = {}
    for path in sorted(Path(folder).glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            table = [
                {k: v for k, v in row.items() if k not in without} for row in csv.DictReader(file)
            ]
        tables[path.stem.rpartition("_")[2]] = table
    return tables


def last_attempts(tables):
    """Drop the N-back attempts that a break cut short, and the attempt number."""
    if "nback" not in tables:
        return tables
    last = {row["block"]: row["attempt"] for row in tables["nback"]}
    kept = [
        row | {"attempt": ""} for row in tables["nback"] if row["attempt"] == last[row["block"]]
    ]
    return tables | {"nback": kept}


class Crash(BaseException):
    """Stands in for the process dying."""


def crashing_at(kind, number, person=scripted):
    seen = []

    def crash(scene):
        seen.append(scene.kind)
        if seen.count(kind) == number:
            raise Crash
        return person(scene)

    return crash
