"""Correcting what a session counts as: its ID, whether it is a pilot, or whether it counts."""

from pathlib import Path

from conditions.disk import free_folder, move_folder
from conditions.errors import InputError
from conditions.study.folder import CONFLICTS, SET_ASIDE, Study
from conditions.study.ids import clean_id, same_id
from conditions.study.inventory import Entry, Inventory, Standing, take_inventory
from conditions.study.journal import now
from conditions.study.locks import session_lock, study_lock
from conditions.study.mends import MENDS, Change, Mend
from conditions.study.session import StoredSession


def mend(
    study: Study,
    which: str,
    changes: list[Change],
    *,
    new_id: str | None = None,
    experiment: str | None = None,
    reason: str = "",
) -> list[str]:
    """Record changes to one session, move its folder to suit, and say what was done.

    ``which`` is the session's ID or its folder. Its files stay as they were recorded.
    """
    new_id = clean_id(new_id) if new_id is not None else None
    with study_lock(study):
        inventory = take_inventory(study)
        entry = _chosen(inventory, which, study.experiment_name(experiment) if experiment else None)
        session, old_id, old_source = entry.session, entry.session.participant, entry.session.source
        _check(inventory, entry, changes, new_id)
        if entry.standing is Standing.WITHDRAWN and not new_id:
            changes = ["keep", *changes]
        with session_lock(study, session.experiment, old_id):
            made = [_record(inventory, session, change, new_id, reason) for change in changes]
            if "false start" not in changes:
                _make_room(inventory, session, "use" in changes)
            if "use" in changes and not inventory.is_at_home(session):
                home = study.home(session.experiment, session.source)
                move_folder(session.folder, home / session.participant)
            MENDS.save(study.root, inventory.mends)
        if entry.standing is Standing.USED:
            made += _promote_rival(study, session, old_id, old_source)
        put_in_place(study)
        after = take_inventory(study)
    lines = [each.description for each in made]
    for own in (e for e in after.entries if e.session.code == session.code):
        state = own.reason or after.why_left_out(own.session)
        outcome = f"not analysed ({state})" if state else "counts"
        lines.append(f"{after.where(own.session.folder)}: {outcome}.")
    if new_id and inventory.exclusions.reason(old_id, session.experiment):
        lines.append(f"The exclusion list names {old_id}. See that it says who is meant.")
    return lines


def put_in_place(study: Study) -> None:
    """Move mended sessions to the folders that suit them. They count rightly even before that."""
    inventory = take_inventory(study)
    mended = [entry for entry in inventory.entries if entry.session.mends]
    for entry in sorted(mended, key=lambda entry: entry.standing is Standing.USED):
        session = entry.session
        if entry.standing is Standing.USED:
            wanted = study.home(session.experiment, session.source) / session.participant
        elif entry.standing is Standing.FALSE_START and inventory.is_at_home(session):
            wanted = study.root / SET_ASIDE / session.experiment / session.participant
        else:
            continue
        if session.folder.parent != wanted.parent or free_folder(wanted) == wanted:
            with session_lock(study, session.experiment, session.participant):
                move_folder(session.folder, wanted)


def _chosen(inventory: Inventory, which: str, experiment: str | None) -> Entry:
    folders = {(inventory.study.root / which).resolve(), Path(which).resolve()}
    found = [entry for entry in inventory.entries if entry.session.folder.resolve() in folders]
    if not found:
        found = [
            entry
            for entry in inventory.entries
            if same_id(entry.session.participant, which)
            and experiment in (None, entry.session.experiment)
            and entry.standing is not Standing.COPY
        ]
    if not found:
        raise InputError(f"{inventory.study.root} has no session with the ID or folder {which}.")
    # A false start that has been settled is meant only if there is nothing else.
    found = [entry for entry in found if entry.standing is not Standing.FALSE_START] or found
    if len(found) > 1:
        lines = [f"  {inventory.where(e.session.folder)}: {e.reason or 'in use'}" for e in found]
        raise InputError("\n".join([f"{which} has several sessions. Name one's folder:", *lines]))
    return found[0]


def _check(inventory: Inventory, entry: Entry, changes: list[Change], new_id: str | None) -> None:
    session = entry.session
    if (
        not changes
        or {"real", "pilot"} <= set(changes)
        or ("false start" in changes and changes[1:])
    ):
        raise InputError(
            "Say what is wrong: --id NEW, --real or --pilot, --use, or else --false-start alone."
        )
    has_withdrawn = entry.standing is Standing.WITHDRAWN and not inventory.may_be_anothers(session)
    if has_withdrawn or entry.standing is Standing.UNREADABLE:
        raise InputError(f"{session.folder} cannot be mended: {entry.reason}")
    if not session.code:
        raise InputError(f"{session.folder} has no log, so it cannot be told from other sessions.")
    used = next((s for s in inventory.sessions if s.code == session.code), session)
    if used is not session and changes != ["use"]:
        raise InputError(
            f"{session.folder} is a copy of {inventory.where(used.folder)}, so both would change. "
            "Mend that one, or delete this one, or choose it with --use."
        )
    for source in {"real", "pilot"} & set(changes):
        if session.source in (source, "simulated"):
            raise InputError(f"That session is {session.source}, so --{source} does not apply.")
    if new_id == session.participant:
        raise InputError(f"That session's ID is {new_id} already.")
    if new_id and inventory.has_withdrawn(session.experiment, new_id):
        raise InputError(f"{new_id} has withdrawn. If this session is theirs, withdraw its ID too.")


def _record(
    inventory: Inventory, session: StoredSession, change: Change, new_id: str | None, reason: str
) -> Mend:
    """Add a mend to the inventory's, which the session then goes by. It is not saved yet."""
    made = Mend(
        # This PC's clock may be behind that of the PC which mended the session before.
        time=max([now(), *(earlier.time for earlier in session.mends)]),
        session=session.code,
        experiment=session.experiment,
        participant=session.participant,
        change=change,
        new_id=new_id if change == "id" else None,
        reason=reason,
    )
    inventory.mends.append(made)
    return made


def _make_room(inventory: Inventory, session: StoredSession, displace: bool) -> None:
    """See to it that no other session counts under this one's new ID and source."""
    entries = inventory.entries_of(session.experiment, session.participant, session.source)
    rivals = [
        entry.session
        for entry in entries
        if entry.session is not session
        and inventory.is_at_home(entry.session)
        and entry.standing in (Standing.USED, Standing.COPY, Standing.CONFLICT)
        and (displace or entry.session.code != session.code)
    ]
    for rival in rivals:
        if not displace and not rival.is_empty:
            raise InputError(
                f"{rival.participant} already has a session, in {inventory.where(rival.folder)}. "
                "Mend that one first, or give this one an ID of its own with --id."
            )
    for rival in rivals:
        aside = inventory.study.root / (SET_ASIDE if rival.is_empty else CONFLICTS)
        move_folder(rival.folder, aside / rival.experiment / rival.participant)


def _promote_rival(study: Study, mended: StoredSession, old_id: str, source: str) -> list[Mend]:
    """Where a mend has freed an ID that just one other session claims, let that one count."""
    inventory = take_inventory(study)
    entries = inventory.entries_of(mended.experiment, old_id, source)
    rivals = [e.session for e in entries if e.standing is Standing.CONFLICT and e.session.code]
    if inventory.find(mended.experiment, old_id, source) or len({s.code for s in rivals}) != 1:
        return []
    made = _record(inventory, rivals[0], "use", None, "the other session with its ID was mended")
    MENDS.save(study.root, inventory.mends)
    return [made]
