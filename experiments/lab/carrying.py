"""Carrying what was decided on a PC into the study: mends, withdrawals and exclusions."""

from dataclasses import dataclass, replace

from conditions.errors import InputError, explain
from conditions.study import exclusions
from conditions.study.exclusions import Exclusion, Exclusions
from conditions.study.folder import Study
from conditions.study.ids import same_id
from conditions.study.inventory import Inventory, take_inventory
from conditions.study.mends import save_mends
from conditions.study.session import StoredSession
from conditions.study.withdrawals import Withdrawal, add_withdrawals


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
    save_mends(study.root, [*own.mends, *new])
    return [Notice(mend.description) for mend in new]


def carry_withdrawals(study: Study, source: Inventory) -> list[Notice]:
    notices = []
    for offered in source.withdrawals:
        own = take_inventory(study)
        withdrawal = _under_our_id(offered, own)
        who, sessions = withdrawal.participant, [entry.session for entry in own.entries]
        by_id_alone = any(
            withdrawal.names(s.participant, s.experiment) and s.code not in withdrawal.sessions
            for s in sessions
        )
        is_known = own.has_withdrawn(withdrawal.experiment, who)
        if by_id_alone and not is_known and _has_another_seed(source.study, study):
            text = (
                f"NOT CARRIED: {who} withdrew in {source.study.root}, which has another seed and "
                f"may be another study. If it is this study's {who}, run: cuelab withdraw"
            )
            notices.append(Notice(text, is_safe=False))
            continue
        add_withdrawals(study.root, [withdrawal])
        if not is_known:
            notices.append(Notice(f"{who} withdrew, as recorded in {source.study.root}."))
    return notices


def carry_exclusions(study: Study, source: Inventory) -> list[Notice]:
    try:
        offered = source.exclusions
    except (InputError, OSError) as error:
        return [Notice(f"NOT CARRIED: {explain(error)}", is_safe=False)]
    notices = [Notice(text) for text in offered.notes]
    if offered.entries:
        own = take_inventory(study)
        entries = [mended for e in offered.entries for mended in _under_our_ids(e, source, own)]
        new = [
            entry
            for entry in Exclusions(tuple(dict.fromkeys(entries))).beyond(own.exclusions)
            if not own.has_withdrawn(entry.experiment, entry.participant)
        ]
        if new:
            held = exclusions.gathered_exclusions(study.root).entries
            exclusions.save_gathered(study.root, [*held, *new])
        notices += [
            Notice(f"{e.participant} is excluded ({e.reason}), as listed in {source.study.root}.")
            for e in new
        ]
    for unread in exclusions.unread_lists(source.study.root, offered):
        notices.append(Notice(f"NOT CARRIED: {unread.message}", is_safe=not unread.matters))
    return notices


def _under_our_id(withdrawal: Withdrawal, own: Inventory) -> Withdrawal:
    """The PC may have known a person by a wrong ID, which here is somebody else's."""
    ids = [w.participant for w in own.withdrawals if w.sessions & withdrawal.sessions]
    ids += [e.session.participant for e in own.entries if e.session.code in withdrawal.sessions]
    if not ids or any(same_id(known, withdrawal.participant) for known in ids):
        return withdrawal
    return replace(withdrawal, participant=ids[0])


def _under_our_ids(entry: Exclusion, source: Inventory, own: Inventory) -> list[Exclusion]:
    """An exclusion follows the session that it was meant for, if that has another ID here."""
    meant = []
    for session in source.sessions:
        by_folder = entry.covers(session.folder.name, session.experiment) and source.listed(session)
        if by_folder or entry.covers(session.participant, session.experiment):
            withdrawal = own.withdrawal_of(session)
            here = withdrawal or StoredSession(session.folder, own.mends)
            meant.append(Exclusion(here.participant, entry.reason, session.experiment))
    unchanged = all(same_id(each.participant, entry.participant) for each in meant)
    return [entry] if unchanged else meant


def _has_another_seed(one: Study, other: Study) -> bool:
    return one.initialised and other.initialised and one.settings.seed != other.settings.seed
