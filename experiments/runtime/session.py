"""A session in progress, as the tasks see it."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from conditions.errors import explain
from conditions.sessions import State, checksums
from experiments.runtime.presenter import Onset, Presenter
from experiments.runtime.record import Record
from experiments.runtime.scenes import Scene
from experiments.runtime.screens import Screens

S = TypeVar("S", bound=Screens, covariant=True)

DOUBLE_TAP_S = 0.2
"""A page ignores the space bar for this long, so that a double tap cannot skip it."""
RETRY_S = 1.0


class Stopped(Exception):
    """The experimenter stopped the session. It can be resumed."""


class Session(Generic[S]):
    def __init__(self, screens: S, presenter: Presenter, record: Record, resumed: bool) -> None:
        self.plan = screens.plan
        self.screens = screens
        self.presenter = presenter
        self.record = record
        self.after_break = resumed
        """Whether a pause or a resume has come since the last trial."""
        self.ended = False
        rows = [row for phase in record.rows.values() for row in phase]
        so_far_s = max((row["onset"] + row["duration"] for row in rows), default=0)
        self._zero = presenter.device.now() - so_far_s

    @property
    def elapsed_s(self) -> float:
        return self.presenter.device.now() - self._zero

    def remaining(self, phase: str) -> int:
        return self.plan.n_trials[phase] - len(self.record.rows[phase])

    def read(self, pages: Iterable[Scene]) -> None:
        """Show each page until the space bar is pressed."""
        for page in pages:
            while True:
                self.presenter.show(page)
                if any(r.rt > DOUBLE_TAP_S for r in self.presenter.responses(["space"])):
                    break
                self.pause_if_asked()

    def pause_if_asked(self) -> bool:
        """Give way to the experimenter's Ctrl+P. Tasks call this between trials."""
        if not self.presenter.pause_requested:
            return False
        self._pause("experimenter")
        return True

    def save(self, phase: str, shown: Onset, gone: Onset, **values: object) -> None:
        """Put a trial on disk. If that fails, the session waits here until it succeeds."""
        row = {
            "participant": self.record.folder.name,
            "experiment": self.plan.setup.experiment,
            "source": self.plan.source,
            "phase": phase,
            **values,
            "onset": shown.time - self._zero,
            "duration": gone.time - shown.time,
            "dropped_frames": gone.dropped_frames - shown.dropped_frames,
            "after_break": self.after_break,
        }
        self.record.add(phase, row)
        self.after_break = False
        if self._flush_patiently():
            self._pause("saving failed")

    def end(self, screen: Scene, state: State = "finished", payment: float | None = None) -> None:
        """Mark the session as over, then show its last screen until the space bar is pressed."""
        files = checksums(self.record.folder)
        self.record.log("end", state=state, seconds=self.elapsed_s, payment=payment, sha256=files)
        self._flush_patiently()
        self.ended = True
        self.presenter.pause_requested = False
        self.presenter.show(screen)
        any(response.rt > DOUBLE_TAP_S for response in self.presenter.responses(["space"]))

    def _flush_patiently(self) -> bool:
        """Save, trying again until it works. Return whether that took more than one try."""
        failed = False
        while True:
            try:
                self.record.flush()
            except OSError as error:
                failed = True
                note = (
                    f"Experimenter: the last trial is not saved yet.\n\n{explain(error)}\n\n"
                    "Close the file or free some space, and leave cuelab open. It keeps trying."
                )
                self.presenter.show(self.screens.paused(note))
                self.presenter.hold(RETRY_S)
            else:
                return failed

    def _pause(self, reason: str) -> None:
        self.after_break = True
        self.record.log("pause", reason=reason)
        self._flush_patiently()
        note = "Experimenter: everything is saved.\nPress C to continue, or S to stop."
        self.presenter.show(self.screens.paused(note))
        answer = None
        while answer is None:
            self.presenter.pause_requested = False
            answer = self.presenter.response(["c", "s"])
        if answer.name == "s":
            raise Stopped
        self.record.log("continue")
