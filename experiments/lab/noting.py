"""Adding a note about a person."""

from conditions.errors import InputError
from conditions.study.folder import Study
from conditions.study.ids import clean_id
from conditions.study.inventory import take_inventory
from conditions.study.journal import now
from conditions.study.locks import study_lock
from conditions.study.notes import MAX_LENGTH, NOTES, Note


def add_note(
    study: Study, experiment: str, participant: str, text: str, source: str = "real"
) -> None:
    """Note something about a person who has a session, or a seat on the roster."""
    experiment, who, text = study.experiment_name(experiment), clean_id(participant), text.strip()
    if not 0 < len(text) <= MAX_LENGTH:
        raise InputError(f"A note needs 1 to {MAX_LENGTH:,} characters.")
    with study_lock(study):
        inventory = take_inventory(study)
        if inventory.has_withdrawn(experiment, who):
            raise InputError(f"{who} has withdrawn, so the study keeps nothing about them.")
        session = inventory.find(experiment, who, source)
        if session is None and (source == "pilot" or not study.roster.find(who)):
            raise InputError(f"{who} has no {experiment} session here, and is on no roster.")
        code = session.code if session else ""
        note = Note(time=now(), experiment=experiment, participant=who, session=code, text=text)
        NOTES.save(study.root, [*NOTES.read(study.root), note])
