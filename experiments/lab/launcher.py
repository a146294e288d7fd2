"""The dialog from which a research assistant starts or resumes a session."""

import html
from contextlib import suppress
from dataclasses import replace
from typing import Any

from platformdirs import user_state_path

from conditions.errors import InputError, explain
from conditions.protocol import EXPERIMENTS
from conditions.roster import find_seat
from conditions.sessions import recordings
from conditions.study import Study
from experiments.devices.psychopy_device import PsychoPyDevice, require_display
from experiments.lab.verdict import verdict
from experiments.runtime.launch import Request, run, vetted_screens


def launch() -> None:
    """Ask who is taking part, run their session and show the verdict."""
    require_display()
    last_study = user_state_path("cuelab") / "last-study.txt"
    remembered = last_study.read_text(encoding="utf-8") if last_study.is_file() else None
    answers: dict[str, Any] | None = {"study": str(Study.at(remembered).root)}
    problem = ""
    while answers := answers and _ask(answers, problem):
        try:
            request, problem = _request(answers), ""
            if not _confirm(request):
                continue
            with suppress(OSError):
                last_study.parent.mkdir(parents=True, exist_ok=True)
                last_study.write_text(str(request.study.root), encoding="utf-8")
            lines = verdict(run(request, PsychoPyDevice))
        except (InputError, OSError) as error:
            problem = explain(error)
            continue
        print("\n".join(lines))
        _dialog("cuelab: session over", lines).show()
        return


def _dialog(title: str, lines: list[str]) -> Any:
    from psychopy import gui

    dialog = gui.Dlg(title=title)
    for line in lines:
        # Qt would read a path or an ID with angle brackets as markup.
        label = dialog.addText("<p>" + html.escape(line).replace("\n", "<br>") + "</p>")
        label.setWordWrap(True)
    dialog.setMinimumWidth(560)
    return dialog


def _ask(earlier: dict[str, Any], problem: str) -> dict[str, Any] | None:
    study, names, lines = Study.at(earlier["study"]), list(EXPERIMENTS), []
    with suppress(InputError, OSError):  # It is reported if they go on with this study.
        names.sort(key=lambda name: name not in study.settings.experiments)
        if unfinished := [r.participant for r in recordings(study) if r.state == "unfinished"]:
            lines.append(f"Unfinished here: {', '.join(unfinished)}. Enter the ID to resume.")
    dialog = _dialog("cuelab", [f"Cannot start. {problem}"] if problem else lines)
    experiment = earlier.get("experiment", names[0])
    dialog.addField("participant", earlier.get("participant", ""), label="Participant ID")
    dialog.addField("experiment", experiment, choices=names, label="Experiment")
    dialog.addField("study", earlier["study"], label="Study folder")
    dialog.addField("replaces", earlier.get("replaces", ""), label="Replaces (a dropout's ID)")
    dialog.addField("pilot", earlier.get("pilot", False), label="Pilot (not real data)")
    answers = dialog.show()
    return dict(answers) if dialog.OK else None


def _request(answers: dict[str, Any]) -> Request:
    # Windows puts quotes around a copied path.
    folder = answers["study"].strip().strip('"')
    study = Study.at(None) if Study.at(folder) == Study.at(None) else Study.existing(folder)
    if not answers["participant"].strip():
        raise InputError("Enter a participant ID.")
    request = Request(
        study,
        answers["experiment"],
        answers["participant"],
        source="pilot" if answers["pilot"] else "real",
        replaces=answers["replaces"].strip() or None,
    )
    return replace(request, resume=request.existing() is not None)


def _confirm(request: Request) -> bool:
    plan = vetted_screens(request).plan
    who = f"{plan.participant} in {plan.setup.experiment}"
    if request.resume:
        lines = [
            f"{who} is unfinished. Resume it?",
            "For anyone else, cancel and use their own ID.",
        ]
    else:
        lines = [f"Start {'a PILOT: ' if plan.source == 'pilot' else ''}{who}?"]
        seat = find_seat(request.study.roster, plan.participant)
        if plan.replaces:
            lines.append(f"They take over from {plan.replaces}.")
        elif seat and seat.pc and plan.source == "real":
            lines.append(f"The roster seats them at {seat.pc}. If this is another PC, cancel.")
    lines.append("An equipment check comes first. Ctrl+P pauses the session.")
    dialog = _dialog("cuelab: resume" if request.resume else "cuelab: start", lines)
    dialog.show()
    return dialog.OK
