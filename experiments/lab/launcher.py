"""The dialog from which a research assistant starts or resumes a session."""

import html
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from platformdirs import user_state_path

from conditions.errors import InputError, explain
from conditions.pc import change_pc, read_pc
from conditions.study.folder import SHIPPED, Study
from conditions.study.ids import clean_id, same_id
from conditions.study.inventory import take_inventory
from conditions.study.session import StoredSession
from experiments.admission import Request, replacement_of
from experiments.devices.desktop import monitors, require_display
from experiments.lab.running import bring_back_rescued, run_in_window
from experiments.launch import prepare


def launch() -> None:
    """Ask who is taking part, run their session and show the verdict."""
    require_display()
    memory = user_state_path("cuelab") / "launcher.json"
    answers: Any = {"study": str(Study.at(None).root)}
    with suppress(OSError, ValueError):
        answers = json.loads(memory.read_bytes())
    problem = ""
    while True:
        answers = _ask(answers, problem)
        if answers is None:
            return
        try:
            request, problem = _request(answers), ""
            if not _confirm(request):
                continue
            with suppress(OSError):
                memory.parent.mkdir(parents=True, exist_ok=True)
                kept = {"study": str(request.study.root), "experiment": request.experiment}
                memory.write_text(json.dumps(kept), encoding="utf-8")
            lines = run_in_window(request)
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
    study, names, lines = Study.at(earlier["study"]), list(SHIPPED.protocols), []
    with suppress(InputError, OSError):  # It is reported if they go on with this study.
        names = list(dict.fromkeys([*study.experiments, *study.protocols, *names]))
        if unfinished := _unfinished(study):
            listed = ", ".join(f"{s.participant} in {s.experiment}" for s in unfinished)
            lines.append(f"Unfinished here: {listed}. Enter the same again to resume.")
    dialog = _dialog("cuelab", [f"Cannot start. {problem}"] if problem else lines)
    experiment = earlier["experiment"] if earlier.get("experiment") in names else names[0]
    dialog.addField("participant", earlier.get("participant", ""), label="Participant ID")
    dialog.addField("experiment", experiment, choices=names, label="Experiment")
    study_row = dialog.irow
    folder = dialog.addField("study", earlier["study"], label="Study folder")
    dialog.addField("replaces", earlier.get("replaces", ""), label="Replaces (a dropout's ID)")
    dialog.addField("pilot", earlier.get("pilot", False), label="Pilot (not real data)")
    choices = [f"{number}: {monitor}" for number, monitor in enumerate(monitors(), 1)]
    if len(choices) > 1:
        chosen = choices[min(read_pc().monitor, len(choices)) - 1]
        dialog.addField("monitor", chosen, choices=choices, label="Participant's monitor")
    dialog.layout.addWidget(_browse_button(folder), study_row, 2)
    answers = dialog.show()
    return dict(answers) if dialog.OK else None


def _browse_button(field: Any) -> Any:
    from psychopy.gui.qtgui import QtWidgets

    def browse() -> None:
        chosen = QtWidgets.QFileDialog.getExistingDirectory(field, "Study folder", field.text())
        if chosen:
            field.setText(chosen)
            field.textEdited.emit(chosen)  # PsychoPy's dialog hears only of typing.

    return QtWidgets.QPushButton("Browse…", autoDefault=False, clicked=browse)


def _unfinished(study: Study) -> list[StoredSession]:
    """List the sessions that could be resumed, and that nobody has taken over."""
    inventory = take_inventory(study)
    return [
        session
        for session in inventory.sessions
        if session.state == "unfinished"
        and session.source != "pilot"
        and not replacement_of(inventory, session.experiment, session.participant)
    ]


def _request(answers: dict[str, Any]) -> Request:
    # Windows puts quotes around a copied path.
    folder = answers["study"].strip().strip('"')
    study = Study.at(None) if Study.at(folder) == Study.at(None) else Study.for_sessions(folder)
    if not answers["participant"].strip():
        raise InputError("Enter a participant ID.")
    if (
        "monitor" in answers
        and (monitor := int(answers["monitor"].split(":")[0])) != read_pc().monitor
    ):
        # The width and distance were the other monitor's.
        change_pc({"monitor": monitor, "width_cm": "none", "distance_cm": "none"})
    bring_back_rescued(study)
    request = Request(
        study,
        answers["experiment"],
        answers["participant"],
        source="pilot" if answers["pilot"] else "real",
        replaces=answers["replaces"].strip() or None,
    )
    experiment, participant = (
        study.experiment_name(request.experiment),
        clean_id(request.participant),
    )
    existing = take_inventory(study).find(experiment, participant, request.source)
    return replace(request, resume=existing is not None)


def _seating(seated_at: str, this_pc: str | None) -> str:
    if this_pc is None:
        return f"The roster seats them at {seated_at}. If this is another PC, cancel."
    if same_id(seated_at, this_pc):
        return f"The roster seats them here, at {this_pc}."
    return f"CHECK THE ID: the roster seats them at {seated_at}, and this is {this_pc}."


def _confirm(request: Request) -> bool:
    launch = prepare(request)
    plan = launch.plan
    who = f"{(launch.resumes or plan).participant} in {plan.setup.experiment}"
    if request.resume:
        lines = [
            f"{who} is unfinished. Resume it?",
            "For anyone else, cancel and use their own ID.",
        ]
    else:
        lines = [f"Start {'a PILOT: ' if plan.source == 'pilot' else ''}{who}?"]
        seat = request.study.roster.find(plan.participant)
        if plan.replaces:
            lines.append(f"They take over from {plan.replaces}.")
        elif seat and seat.pc and plan.source == "real":
            lines.append(_seating(seat.pc, read_pc().name))
    for other in _unfinished(request.study):
        if not request.resume and same_id(other.participant, plan.participant):
            lines.append(f"This ID is unfinished in {other.experiment}. Did you mean that?")
    lines.append(request.study.description)
    lines.append("An equipment check comes first. Ctrl+P pauses the session.")
    dialog = _dialog("cuelab: resume" if request.resume else "cuelab: start", lines)
    dialog.show()
    return dialog.OK
