"""Corrections to sessions. They are kept in a log, and the sessions' own files never change."""

from typing import Literal

from pydantic import field_validator

from conditions.study.ids import id_fault
from conditions.study.journal import Dated, Journal

Change = Literal["id", "real", "pilot", "false start", "use", "keep"]


class Mend(Dated):
    session: str
    """The session's code."""
    experiment: str
    participant: str
    """Its ID before this mend."""
    change: Change
    new_id: str | None = None
    reason: str = ""

    @field_validator("new_id")
    @classmethod
    def _is_an_id(cls, new_id: str | None) -> str | None:
        if new_id is not None and (fault := id_fault(new_id)):
            raise ValueError(fault)
        return new_id

    @property
    def description(self) -> str:
        what = {
            "id": f"is {self.new_id}",
            "real": "is a real participant's, not a pilot",
            "pilot": "is a pilot",
            "false start": "is a false start",
            "use": "is the one to use",
            "keep": "is not of the person who withdrew under that ID",
        }
        reason = f" ({self.reason})" if self.reason else ""
        return f"Mended: a session recorded as {self.participant} {what[self.change]}{reason}."


MENDS = Journal("mends", Mend)
