"""What staff are told before they confirm a session."""

from dataclasses import replace

from conditions.errors import InputError
from conditions.study.ids import clean_id, same_id
from conditions.study.inventory import take_inventory
from experiments.admission import Request, replacement_of
from experiments.lab.people import same_pc
from experiments.lab.running import bring_back_rescued
from experiments.launch import prepare


def as_resume_if_begun(request: Request) -> Request:
    """Return the request, as a resume if that ID has a session."""
    if not request.participant.strip():
        raise InputError("Enter a participant ID.")
    study, who = request.study, clean_id(request.participant)
    bring_back_rescued(study)
    existing = take_inventory(study).find(
        study.experiment_name(request.experiment), who, request.source
    )
    if existing and request.replaces:
        raise InputError(f"{who} already has a session. A replacement needs an ID of their own.")
    return replace(request, participant=who, resume=existing is not None)


def briefing(request: Request) -> list[str]:
    """Return a question, and what to know in answering it. Raise if the session cannot run."""
    launch = prepare(request)
    plan, study = launch.plan, request.study
    who = f"{(launch.resumes or plan).participant} in {plan.setup.experiment}"
    if request.resume:
        lines = [f"Resume {who}?", "It goes on where it stopped. Anyone else needs their own ID."]
    else:
        lines = [f"Start {'a PILOT: ' if plan.source == 'pilot' else ''}{who}?"]
        seat = study.roster.find(plan.participant)
        is_seated = len({each.pc for each in study.roster}) > 1 and plan.source == "real"
        if plan.replaces:
            lines.append(f"They take over from {plan.replaces}.")
        elif seat and seat.pc and is_seated:
            lines.append(_seating(seat.pc, request.pc.name))
        inventory = take_inventory(study)
        for other in inventory.sessions:
            is_theirs = other.source == "real" and same_id(other.participant, plan.participant)
            is_open = not replacement_of(inventory, other.experiment, other.participant)
            if is_theirs and is_open and other.state == "unfinished":
                lines.append(f"This ID is unfinished in {other.experiment}. Did you mean that?")
    return [*lines, "You do the equipment check, and then hand over. Ctrl+P pauses."]


def _seating(seated_at: str, this_pc: str | None) -> str:
    if this_pc is None:
        return f"The roster seats them at {seated_at}. If this is another PC, cancel."
    if same_pc(seated_at, this_pc):
        return f"The roster seats them here, at {this_pc}."
    return f"CHECK THE ID: the roster seats them at {seated_at}, and this is {this_pc}."
