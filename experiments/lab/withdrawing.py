"""Erasing the data of someone who has withdrawn."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from conditions.errors import InputError
from conditions.output import REPORT_RECORD
from conditions.study import exclusions
from conditions.study.folder import PLACES, Study
from conditions.study.ids import clean_id, same_id
from conditions.study.inventory import Inventory, Standing, take_inventory
from conditions.study.locks import session_lock, study_lock
from conditions.study.mends import Mend, save_mends
from conditions.study.scanning import STAGING
from conditions.study.session import EVENTS_FILE, PLAN_FILE, SCRIPT_FILE, StoredSession
from conditions.study.withdrawals import Withdrawal, add_withdrawals
from conditions.tables.finding import table_file
from conditions.wording import listed


def withdraw(
    study: Study, participant: str, confirm: Callable[[str], bool], experiment: str | None = None
) -> list[str]:
    """Erase a person's sessions for good, keep their ID as withdrawn, and say what was done.

    ``confirm`` is shown what would be erased, and nothing changes unless it returns True.
    """
    where = study.experiment_name(experiment) if experiment else ""
    withdrawal = Withdrawal(clean_id(participant), where)
    with study_lock(study):
        inventory = take_inventory(study)
        sessions = _sessions_of(inventory, withdrawal)
        withdrawal = _checked(inventory, withdrawal, sessions)
        if not confirm(_question(inventory, withdrawal, sessions)):
            raise InputError("Not confirmed, so nothing was erased.")
        pcs = [e.pc for s in sessions if not s.unreadable for e in s.log.of_kind("start") if e.pc]
        for session in sessions:
            with session_lock(study, session.experiment, session.participant):
                pass  # Nobody is running it.
        save_mends(study.root, inventory.mends)
        add_withdrawals(study.root, [withdrawal])
        erased = erase_withdrawn(study)
    lines = [f"Erased {folder}" for folder in erased] or ["This folder held none of their data."]
    lines.append(
        f"{withdrawal.participant} is listed in withdrawn.csv, and no gather will bring their data "
        "here. Other copies may remain:"
    )
    return lines + [f"- {place}" for place in _other_copies(inventory, withdrawal, pcs)]


def erase_withdrawn(study: Study) -> list[str]:
    """Erase all that a study holds of those on its list, and return the folders that held it."""
    inventory = take_inventory(study)
    if not inventory.withdrawals:
        return []
    sessions = [e.session for e in inventory.entries if e.standing is Standing.WITHDRAWN]
    # The codes are saved first. Once the mends are gone, only they tie a wrong ID to its person.
    withdrawals = [
        replace(each, sessions=frozenset(_codes(inventory, each))) for each in inventory.withdrawals
    ]
    add_withdrawals(study.root, withdrawals)
    for session in sessions:
        with session_lock(study, session.experiment, session.participant):
            _erase(inventory, session)
    shutil.rmtree(study.root / STAGING, ignore_errors=True)
    codes = {code for withdrawal in withdrawals for code in withdrawal.sessions}
    save_mends(study.root, [mend for mend in inventory.mends if mend.session not in codes])
    gathered = exclusions.gathered_exclusions(study.root).entries
    kept = [e for e in gathered if not inventory.has_withdrawn(e.experiment, e.participant)]
    if len(kept) < len(gathered):
        exclusions.save_gathered(study.root, kept)
    return [inventory.where(session.folder) for session in sessions]


def _sessions_of(inventory: Inventory, withdrawal: Withdrawal) -> list[StoredSession]:
    """Find an ID's sessions, and what remains of those erased under it before."""
    found = []
    for session in (entry.session for entry in inventory.entries):
        earlier = inventory.withdrawal_of(session)
        names = [session.participant, *([earlier.participant] if earlier else [])]
        if any(withdrawal.names(name, session.experiment) for name in names):
            found.append(session)
    return found


def _codes(inventory: Inventory, withdrawal: Withdrawal) -> set[str]:
    latest: dict[str, Mend] = {mend.session: mend for mend in inventory.mends}
    mended = {
        code
        for code, mend in latest.items()
        if withdrawal.names(mend.new_id or mend.participant, mend.experiment)
    }
    return mended | {
        session.code for session in _sessions_of(inventory, withdrawal) if session.code
    }


def _checked(
    inventory: Inventory, withdrawal: Withdrawal, found: list[StoredSession]
) -> Withdrawal:
    """Refuse what looks like a typing error, and return the ID as the study spells it."""
    typed = withdrawal.participant
    if found:
        spelt = [s.participant for s in found if same_id(s.participant, typed)]
        return replace(withdrawal, participant=spelt[0] if spelt else typed)
    for session in inventory.sessions:
        if withdrawal.names(session.folder.name, session.experiment):
            raise InputError(
                f"{inventory.where(session.folder)} holds the session of {session.participant}. "
                f"If it is really that of {typed}, say so first with: cuelab mend"
            )
    seat = inventory.study.roster.find(typed)
    if seat is None and not inventory.has_withdrawn(withdrawal.experiment, typed):
        raise InputError(
            f"{typed} has no session in {inventory.study.root}, and is on no roster there. Check "
            "the ID. If their session is still on a lab PC, withdraw them there, or gather first."
        )
    return replace(withdrawal, participant=seat.participant if seat else typed)


def _question(inventory: Inventory, withdrawal: Withdrawal, sessions: list[StoredSession]) -> str:
    who = withdrawal.participant
    if not sessions:
        return f"{who} has no data here. Mark them as withdrawn, so that none is ever gathered?"
    lines = []
    for session in sessions:
        about = "damaged"
        if not session.unreadable:
            start = session.log.last("start")
            about = f"{session.source}, {session.state}, {start.time[:16]} on {start.pc}"
        lines.append(f"  {inventory.where(session.folder)} ({about})")
    if len({session.code for session in sessions if session.code}) > 1:
        lines.append(
            "These are several sessions. If one is somebody else's, answer no: --experiment "
            "narrows the list, and cuelab mend corrects a wrong ID."
        )
    return "\n".join([f"The data of {who}:", *lines, "Erase it for good?"])


def _erase(inventory: Inventory, session: StoredSession) -> None:
    """Erase a session's folder, except for anything of other people's that has got into it."""
    folder, prefix = session.folder, f"sub-{session.recorded_id}_{session.experiment}_"
    others = [entry.session for entry in inventory.entries if entry.session is not session]
    for other in others:
        if other.folder.is_dir() and other.recorded_id != session.recorded_id:
            for stray in (p for p in other.folder.iterdir() if p.name.startswith(prefix)):
                stray.unlink()
    parts = folder.relative_to(inventory.study.root).parts
    holds_others = any(other.folder.is_relative_to(folder) for other in others)
    is_all_theirs = not holds_others and (
        (len(parts) >= 3 and parts[0] in PLACES) or same_id(folder.name, session.participant)
    )
    # The log goes last: until then, an interrupted erasure can tell whose folder this is.
    for path in sorted(
        folder.iterdir(), key=lambda p: (p.name == EVENTS_FILE, p.name == PLAN_FILE)
    ):
        is_own = prefix in path.name or path.name.startswith((PLAN_FILE, EVENTS_FILE, SCRIPT_FILE))
        if is_own or (is_all_theirs and not path.name.startswith("sub-")):
            _remove(path)
    if not any(folder.iterdir()):
        folder.resolve().rmdir()
        folder.unlink(missing_ok=True)  # It was a link.


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
        return
    try:
        path.unlink()
    except PermissionError:
        path.chmod(0o600)  # Windows will not delete a file that is read-only.
        path.unlink()


def _other_copies(inventory: Inventory, withdrawal: Withdrawal, pcs: list[str]) -> list[str]:
    root, who = inventory.study.root, withdrawal.participant
    ran_on = f" (they ran on {listed(dict.fromkeys(pcs))})" if pcs else ""
    places = [
        f"the study's folder on each lab PC{ran_on}: run this command there too",
        "sticks, backups, recycle bins and the history of synced folders",
        "earlier reports, fits and exports: delete those and make them again",
    ]
    places += [f"the report in {record.parent}" for record in sorted(root.rglob(REPORT_RECORD))]
    places += [f"{path}, which cuelab did not open" for path in inventory.scan.closed]
    with suppress(InputError):
        path = table_file(root, exclusions.TYPED)
        if any(same_id(e.participant, who) for e in exclusions.read_exclusions(path).entries):
            places.append(f"the reason that someone typed for {who} in {path}")
    return places
