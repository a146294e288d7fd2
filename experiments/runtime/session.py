"""A session in progress, as scripts and tasks see it."""

from collections.abc import Iterable
from typing import Generic

from conditions.errors import explain
from conditions.files import Files
from conditions.paradigm import PlanT, Row
from conditions.study.events import State
from experiments.runtime.presenter import Onset, Presenter
from experiments.runtime.scenes import Scene
from experiments.runtime.screens import Screens
from experiments.runtime.writer import SessionWriter

DOUBLE_TAP_S = 0.2
"""A page ignores the space bar for this long, so that a double tap cannot skip it."""
RETRY_S = 1.0


class Stopped(Exception):
    """The experimenter stopped the session. It can be resumed."""


class Session(Generic[PlanT]):
    def __init__(
        self, plan: PlanT, files: Files, presenter: Presenter, writer: SessionWriter, resumed: bool
    ) -> None:
        self.plan = plan
        self.files = files
        self.screens = Screens(plan, files)
        self.presenter = presenter
        self.writer = writer
        self.after_break = resumed
        """Whether a pause or a resume has come since the last trial."""
        self.ended = False
        self._planned = writer.stored.planned_rows()
        rows = [row for phase in writer.rows.values() for row in phase]
        so_far_s = max((row["onset"] + row["duration"] for row in rows), default=0)
        self._zero = presenter.device.now() - so_far_s

    @property
    def elapsed_s(self) -> float:
        return self.presenter.device.now() - self._zero

    def recorded(self, phase: str) -> list[Row]:
        """Return a phase's rows so far, those from before a resume included."""
        return self.writer.rows[phase]

    def trials_left(self, phase: str) -> list[Row]:
        """Return the planned rows still to run. Looping over them is all that resuming takes."""
        return self._planned.get(phase, [])[len(self.recorded(phase)) :]

    def read(self, pages: Iterable[Scene]) -> None:
        """Show each page until the space bar is pressed."""
        for page in pages:
            self.presenter.show(page)
            while not self._wait_for_space():
                self.pause_if_asked()
                self.presenter.show(page)

    def pause_if_asked(self) -> bool:
        """Give way to the experimenter's Ctrl+P. Tasks call this between trials."""
        if not self.presenter.pause_requested:
            return False
        self._pause("experimenter")
        return True

    def save(self, phase: str, shown: Onset, gone: Onset, **values: object) -> None:
        """Put a trial on disk. If that fails, the session waits here until it succeeds."""
        row = {
            "participant": self.plan.participant,
            "experiment": self.plan.setup.experiment,
            "source": self.plan.source,
            "phase": phase,
            **values,
            "onset": shown.time - self._zero,
            "duration": gone.time - shown.time,
            "dropped_frames": gone.dropped_frames - shown.dropped_frames,
            "after_break": self.after_break,
        }
        self.writer.add(phase, row)
        self.after_break = False
        if self._flush_patiently():
            self._pause("saving failed")

    def end(
        self, text: str | None = None, state: State = "finished", payment: float | None = None
    ) -> None:
        """Mark the session as over, then say goodbye until the space bar is pressed."""
        self.writer.log_closing("end", state=state, seconds=self.elapsed_s, payment=payment)
        self._flush_patiently()
        self.ended = True
        self.presenter.pause_requested = False
        self.presenter.show(self.screens.last_page(text or self.plan.setup.texts.goodbye))
        self._wait_for_space()

    def _wait_for_space(self) -> bool:
        """Return True at the space bar, or False if a pause is asked for first."""
        response = self.presenter.response(["space"])
        while response and response.rt <= DOUBLE_TAP_S:
            response = self.presenter.response(["space"])
        return response is not None

    def _flush_patiently(self) -> bool:
        """Save, trying again until it works. Return whether that took more than one try."""
        failed = False
        while True:
            try:
                self.writer.flush()
            except OSError as error:
                failed = True
                note = (
                    f"Experimenter: the last trial is not saved yet.\n\n{explain(error)}\n\n"
                    "Close the file or free some space, and leave cuelab open. It keeps trying."
                )
                self.presenter.show(self.screens.paused(note, "not saved"))
                self.presenter.hold(RETRY_S)
            else:
                return failed

    def _pause(self, reason: str) -> None:
        self.after_break = True
        self.writer.log("pause", reason=reason)
        self._flush_patiently()
        note = "Experimenter: everything is saved.\nPress C to continue, or S to stop."
        self.presenter.show(self.screens.paused(note, "paused"))
        answer = None
        while answer is None:
            self.presenter.pause_requested = False
            answer = self.presenter.response(["c", "s"])
        if answer.name == "s":
            raise Stopped
        self.writer.log("continue")
