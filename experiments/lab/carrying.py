"""Carrying what was decided on a PC into the study: mends, withdrawals, exclusions and notes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from conditions.errors import InputError, explain
from conditions.study import exclusions
from conditions.study.exclusions import Exclusion, Exclusions
from conditions.study.folder import Study
from conditions.study.ids import same_id
from conditions.study.inventory import Inventory, take_inventory
from conditions.study.mends import MENDS
from conditions.study.notes import NOTES
from conditions.study.withdrawals import ANOTHER_STUDY, add_withdrawals


@dataclass(frozen=True)
class Notice:
    text: str
    is_safe: bool = True
    """False if wiping the source would lose something."""


def carry_mends(study: Study, sources: list[Inventory]) -> list[Notice]:
    own = take_inventory(study)
    erased = {code for withdrawal in own.withdrawals for code in withdrawal.sessions}
    offered = dict.fromkeys(mend for source in sources for mend in source.mends)
    new = [mend for mend in offered if mend not in own.mends and mend.session not in erased]
    MENDS.save(study.root, [*own.mends, *new])
    return [Notice(mend.description) for mend in new]


def carry_withdrawals(study: Study, source: Inventory) -> list[Notice]:
    notices, where = [], source.study.root
    for offered in source.withdrawals:
        own, who = take_inventory(study), offered.participant
        # The PC may have known somebody under a wrong ID, which has been mended only here.
        renamed = {
            entry.session.code: entry.session.participant
            for entry in own.entries
            if entry.session.code in offered.sessions
            and not same_id(entry.session.participant, who)
            and not own.withdrawal_of(entry.session)
        }
        elsewhere = [w for w in own.withdrawals if not same_id(w.participant, who)]
        settled = {code for withdrawal in elsewhere for code in withdrawal.sessions}
        carried = replace(offered, sessions=offered.sessions - renamed.keys() - settled)
        is_known = own.has_withdrawn(offered.experiment, who)
        for other in dict.fromkeys(renamed.values()):
            text = (
                f"NOT CARRIED: {who} withdrew in {where}, but that session is {other}'s here, and "
                f"is kept. If it is {other} who withdrew, run: cuelab withdraw {other}. If it is "
                f"{who}, run: cuelab withdraw {who}"
            )
            notices.append(Notice(text, is_safe=is_known))
        if _is_another_study(source, study):
            if not offered.sessions and not is_known:
                text = (
                    f"NOT CARRIED: {who} withdrew in {where}, which has another seed and may be "
                    f"another study. If it is this study's {who}, run: cuelab withdraw {who}"
                )
                notices.append(Notice(text, is_safe=False))
            carried = replace(carried, experiment=ANOTHER_STUDY)
        if carried.sessions or (not offered.sessions and carried == offered):
            add_withdrawals(study.root, [carried])
            if not own.has_withdrawn(carried.experiment, who):
                notices.append(Notice(f"{who} withdrew, as recorded in {where}."))
    return notices


def carry_exclusions(study: Study, source: Inventory) -> list[Notice]:
    try:
        offered = source.exclusions
    except (InputError, OSError) as error:
        return [Notice(f"NOT CARRIED: {explain(error)}", is_safe=False)]
    notices, where = [Notice(text) for text in offered.notes], source.study.root
    if offered.entries:
        own, entries = take_inventory(study), []
        for entry in offered.entries:
            tied = _tied_to_sessions(entry, source, _is_another_study(source, study))
            entries += tied
            if not tied:
                text = (
                    f"NOT CARRIED: {entry.participant} is listed in {where}, which has another "
                    "seed and no such session. If it is this study's person, list them here."
                )
                notices.append(Notice(text, is_safe=not _adds_something(entry, own)))
        held = exclusions.gathered_exclusions(study.root).entries
        new = [e for e in dict.fromkeys(entries) if e not in held and _adds_something(e, own)]
        if new:
            exclusions.save_gathered(study.root, [*held, *new])
        notices += [
            Notice(f"{e.participant} is excluded ({e.reason}), as listed in {where}.") for e in new
        ]
    return notices + unread_lists(where, offered)


def carry_notes(study: Study, source: Inventory) -> list[Notice]:
    try:
        offered = NOTES.read(source.study.root)
        held = NOTES.read(study.root) if offered else []
    except (InputError, OSError) as error:
        return [Notice(f"NOT CARRIED: {explain(error)}", is_safe=False)]
    if not offered:
        return []
    own, is_foreign = take_inventory(study), _is_another_study(source, study)
    new = [note for note in offered if note not in held and not note.is_of_the_withdrawn(own)]
    strange = [note for note in new if is_foreign and not note.session]
    NOTES.save(study.root, [*held, *(note for note in new if note not in strange)])
    why = f"{source.study.root} has another seed, so that may be somebody else"
    return [Notice(f"NOT CARRIED: a note on {n.participant}; {why}.", False) for n in strange]


def unread_lists(folder: Path, in_force: Exclusions) -> list[Notice]:
    unread = exclusions.unread_lists(folder, in_force)
    return [Notice(f"NOT CARRIED: {each.message}", is_safe=not each.matters) for each in unread]


def _tied_to_sessions(entry: Exclusion, source: Inventory, only_those: bool) -> list[Exclusion]:
    """Note which sessions an entry meant, so that it follows them through conflicts and mends."""
    if entry.sessions:
        return [entry]
    meant = [
        session
        for session in source.sessions
        if session.source != "pilot" and source.is_named_by(entry, session) and not session.is_empty
    ]
    if only_those:
        return [replace(entry, experiment=s.experiment, sessions=s.code) for s in meant]
    return [replace(entry, sessions=" ".join(session.code for session in meant))]


def _adds_something(entry: Exclusion, own: Inventory) -> bool:
    codes = set(entry.sessions.split())
    if codes & {code for withdrawal in own.withdrawals for code in withdrawal.sessions}:
        return False
    sessions = [each.session for each in own.entries if each.session.code in codes]
    if any(not same_id(session.participant, entry.participant) for session in sessions):
        return True
    by_id = Exclusions(tuple(each for each in own.exclusions.entries if not each.sessions))
    is_listed = by_id.reason(entry.participant, entry.experiment)
    return not is_listed and not own.has_withdrawn(entry.experiment, entry.participant)


def _is_another_study(source: Inventory, study: Study) -> bool:
    """Whether the source's IDs may be other people's than ours, since nothing has our seed."""
    seeds = {session.plan.setup.seed for session in source.sessions}
    with suppress(InputError):
        seeds.add(source.study.settings.seed)
    return study.initialised and study.settings.seed not in seeds
