"""Participant IDs, and the roster that gives each a counterbalancing slot and a PC."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from conditions.columns import Column
from conditions.errors import InputError
from conditions.exclusions import id_key
from conditions.tables import read_table, refuse, refuse_empty, row_error

MAX_ID_LENGTH = 40
COLUMNS = (
    Column("participant", "text", "Participant ID.", required=True),
    Column("slot", "integer", "Number in the counterbalancing, from 1.", required=True),
    Column("pc", "text", "Where the participant sits."),
)


@dataclass(frozen=True)
class Seat:
    participant: str
    slot: int
    pc: str = ""


def clean_id(typed: str) -> str:
    """Return an ID that is safe as a folder name on every system and as a spreadsheet cell."""
    participant = unicodedata.normalize("NFC", typed.strip())
    if not re.fullmatch(r"[^\W_]([\w .-]*[^\W_])?", participant):
        raise InputError(
            f"'{typed}' cannot be a participant ID. Start and end it with a letter or digit, and "
            "use only those, spaces, dots, hyphens and underscores."
        )
    if len(participant) > MAX_ID_LENGTH:
        raise InputError(f"A participant ID may have up to {MAX_ID_LENGTH} characters.")
    if PureWindowsPath(participant).is_reserved():
        raise InputError(f"'{typed}' cannot be a participant ID: Windows reserves that name.")
    return participant


def read_roster(path: Path) -> tuple[Seat, ...]:
    """Read a roster, in the order of its slots. A replacement shares the dropout's slot."""
    table = read_table(path, COLUMNS).reindex(columns=[column.name for column in COLUMNS])
    refuse_empty(path, table, ["participant", "slot"])
    refuse(path, table, table.slot < 1, "slot must be 1 or more")
    refuse(path, table, table.participant.map(id_key).duplicated(), "{participant} is listed twice")
    seats = []
    for row, participant, slot, pc in table.assign(
        pc=table.pc.astype("str").fillna("")
    ).itertuples():
        try:
            seats.append(Seat(clean_id(participant), int(slot), pc))
        except InputError as error:
            raise row_error(path, row, str(error).rstrip(".")) from error
    return tuple(sorted(seats, key=lambda seat: (seat.slot, seat.participant)))


def find_seat(roster: Sequence[Seat], participant: str) -> Seat | None:
    return next((seat for seat in roster if id_key(seat.participant) == id_key(participant)), None)


def seat_of(roster: Sequence[Seat], participant: str) -> Seat:
    """Look an ID up. With no roster, its slot is the last number in it, or else a hash of it."""
    if not roster:
        numbers = re.findall(r"\d+", participant)
        slot = int(numbers[-1]) if numbers else zlib.crc32(id_key(participant).encode())
        return Seat(participant, slot)
    if seat := find_seat(roster, participant):
        return seat
    # No guess is offered: a near miss among numbered IDs is somebody else.
    first, last = roster[0].participant, roster[-1].participant
    raise InputError(f"{participant} is not on the roster, whose IDs run from {first} to {last}.")
