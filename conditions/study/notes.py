"""What staff have noted about a person. Notes are gathered, and never reported or exported."""

from conditions.study.ids import same_id
from conditions.study.inventory import Inventory
from conditions.study.journal import Dated, Journal
from conditions.study.session import StoredSession

MAX_LENGTH = 2000


class Note(Dated):
    experiment: str
    participant: str
    session: str = ""
    """The code of their session, if they had one. The note then follows it through mends."""
    text: str

    def is_about(self, experiment: str, participant: str, session: StoredSession | None) -> bool:
        if self.session:
            return session is not None and session.code == self.session
        is_pilot = session is not None and session.source == "pilot"
        is_named = self.experiment == experiment and same_id(self.participant, participant)
        return is_named and not is_pilot

    def is_of_the_withdrawn(self, inventory: Inventory) -> bool:
        if any(self.session in withdrawal.sessions for withdrawal in inventory.withdrawals):
            return True
        is_of_another = any(self.session and self.session == s.code for s in inventory.sessions)
        return inventory.has_withdrawn(self.experiment, self.participant) and not is_of_another


NOTES = Journal("staff-notes", Note)
