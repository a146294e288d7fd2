"""The dialog from which a research assistant starts or resumes a session."""

import html
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from platformdirs import user_state_path

from conditions.errors import InputError, explain
from conditions.exclusions import id_key
from conditions.protocol import EXPERIMENTS
from conditions.roster import find_seat
from conditions.sessions import Recording, recordings
from conditions.study import Study
from experiments.devices.psychopy_device import PsychoPyDevice, require_display
from experiments.lab.verdict import verdict
from experiments.runtime.launch import Request, run, vetted_screens


def launch() -> None:
    """Ask who is taking part, run their session and show the verdict."""
    require_display()
    memory = user_state_path("cuelab") / "launcher.json"
    answers: dict[str, Any] | None = {"study": str(Study.at(None).root)}
    with suppress(OSError, ValueError):
        answers = json.loads(memory.read_bytes())
    problem = ""
    while answers := answers and _ask(answers, problem):
        try:
            request, problem = _request(answers), ""
            if not _confirm(request):
                continue
            with suppress(OSError):
                memory.parent.mkdir(parents=True, exist_ok=True)
                kept = {"study": str(request.study.root), "experiment": request.experiment}
                memory.write_text(json.dumps(kept), encoding="utf-8")
            lines = verdict(run(request, PsychoPyDevice))
        except (InputError, OSError) as error:
            problem = explain(error)
            continue
        print("\n".join(lines))
        dialog = _dialog("cuelab: session over", lines)
        dialog.cancelBtn.hide()
        dialog.show()
        return


def _dialog(title: str, lines: list[str]) -> Any:
    from psychopy import gui

    dialog = gui.Dlg(title=title)
    dialog.requiredMsg.hide()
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
        if unfinished := _unfinished(study):
            listed = ", ".join(f"{r.participant} in {r.folder.parent.name}" for r in unfinished)
            lines.append(f"Unfinished here: {listed}. Enter the same again to resume.")
    dialog = _dialog("cuelab", [f"Cannot start. {problem}"] if problem else lines)
    experiment = earlier.get("experiment", names[0])
    dialog.addField("participant", earlier.get("participant", ""), label="Participant ID")
    dialog.addField("experiment", experiment, choices=names, label="Experiment")
    study_row = dialog.irow
    folder = dialog.addField("study", earlier["study"], label="Study folder")
    dialog.addField("replaces", earlier.get("replaces", ""), label="Replaces (a dropout's ID)")
    dialog.addField("pilot", earlier.get("pilot", False), label="Pilot (not real data)")
    dialog.layout.addWidget(_browse_button(folder), study_row, 2)
    answers = dialog.show()
    return dict(answers) if dialog.OK else None


def _browse_button(field: Any) -> Any:
    from psychopy.gui.qtgui import QtWidgets

    def browse() -> None:
        chosen = QtWidgets.QFileDialog.getExistingDirectory(field, "Study folder", field.text())
        field.setText(chosen or field.text())

    return QtWidgets.QPushButton("Browse…", autoDefault=False, clicked=browse)


def _unfinished(study: Study) -> list[Recording]:
    """List the sessions that could be resumed, and that nobody has taken over."""
    sessions = recordings(study)
    replaced = {(r.folder.parent, id_key(r.plan.replaces or "")) for r in sessions}
    return [
        r
        for r in sessions
        if r.state == "unfinished" and (r.folder.parent, id_key(r.participant)) not in replaced
    ]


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
    for other in _unfinished(request.study):
        if not request.resume and id_key(other.participant) == id_key(plan.participant):
            lines.append(f"This ID is unfinished in {other.folder.parent.name}. Did you mean that?")
    lines.append(request.study.description)
    lines.append("An equipment check comes first. Ctrl+P pauses the session.")
    dialog = _dialog("cuelab: resume" if request.resume else "cuelab: start", lines)
    dialog.show()
    return dialog.OK
