"""A session in progress, as scripts and tasks see it."""

from collections.abc import Callable, Iterable
from typing import Any, Generic

from conditions.paradigm import PlanT, Row
from conditions.study.events import State
from experiments.runtime.presenter import GO_ON, STOP, FocusLost, Onset, Presenter
from experiments.runtime.saving import Saver, Stopped
from experiments.runtime.scenes import Scene
from experiments.runtime.screens import Screens
from experiments.runtime.writer import SessionWriter, not_yet_run

DOUBLE_TAP_S = 0.2
"""A page ignores the space bar for this long, so that a double tap cannot skip it."""

_PAUSED = "Experimenter: everything is saved.\nCtrl+G goes on, and Ctrl+Q stops."
_UNFOCUSED = "Another program came to the front. Close it, then click here.\n\n" + _PAUSED


class Session(Generic[PlanT]):
    def __init__(
        self, screens: Screens[PlanT], presenter: Presenter, writer: SessionWriter, resumed: bool
    ) -> None:
        self.plan = screens.plan
        self.screens = screens
        self.presenter = presenter
        self.writer = writer
        self.after_break = resumed
        """Whether a pause or a resume has come since the last trial."""
        self.ended = False
        self._planned = writer.stored.planned_rows()
        self._zero = presenter.device.now() - writer.seconds_so_far
        self._saver = Saver(screens, presenter, writer)
        self._pages_read: set[Scene] = set()
        self._catching_up = False

    @property
    def elapsed_s(self) -> float:
        return self.presenter.device.now() - self._zero

    def follow(self, procedure: Callable[["Session[Any]"], None]) -> None:
        """Run a procedure to its end. After a loss of focus it starts again, as on a resume."""
        self.presenter.expect_focus()
        needs_ready_page = self.after_break
        while not self.ended:
            try:
                if needs_ready_page:
                    self._hand_back()
                procedure(self)
                if not self.ended:
                    self.end()
            except FocusLost:
                self._pause("focus")
                needs_ready_page = self._catching_up = True

    def recorded(self, phase: str) -> list[Row]:
        """Return a phase's rows so far, those from before a resume included."""
        return self.writer.rows[phase]

    def trials_left(self, phase: str) -> list[Row]:
        """Return the planned rows still to run. Looping over them is all that resuming takes."""
        return not_yet_run(self._planned.get(phase, []), self.recorded(phase))

    def read(self, pages: Iterable[Scene], *, always: bool = False) -> None:
        """Show each page until the space bar is pressed.

        One that was read before a loss of focus is not shown again, unless ``always``.
        """
        for page in pages:
            if self._catching_up and page in self._pages_read and not always:
                continue
            while not self._turn_page(page):
                self._pause("experimenter")
            self._pages_read.add(page)

    def pause_if_asked(self) -> bool:
        """Give way to the experimenter's Ctrl+P. Tasks call this between trials."""
        if not self.presenter.pause_requests:
            return False
        self._pause("experimenter")
        self._hand_back()
        return True

    def pause_if_insisted(self) -> bool:
        """Give way only to a second Ctrl+P. This is for where a pause would spoil a block."""
        return self.presenter.pause_requests > 1 and self.pause_if_asked()

    def save(self, phase: str, shown: Onset, gone: Onset, **values: object) -> None:
        """Put a trial on disk. If that fails, the session waits here until it is safe."""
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
        self.after_break = self._catching_up = False
        for step in self.presenter.clock_steps:
            during = shown.time <= step.time <= self.presenter.device.now()
            trial = {"phase": phase, "row": len(self.recorded(phase))} if during else None
            self.writer.log("clock step", seconds=round(step.seconds, 3), trial=trial)
        self.presenter.clock_steps.clear()
        if not self._flush():
            self._pause("saving failed")
            self._hand_back()

    def end(
        self, text: str | None = None, state: State = "finished", payment: float | None = None
    ) -> None:
        """Mark the session as over. Its last page stays for staff, since the verdict follows it."""
        self.presenter.needs_focus = False
        self.log_markers()
        self.writer.log_closing("end", state=state, seconds=self.elapsed_s, payment=payment)
        self.ended = True
        self._flush()
        self._ask_staff(self.screens.last_page(text or self.plan.setup.texts.goodbye), [GO_ON])

    def log_markers(self) -> None:
        for marker in self.presenter.markers.take() if self.presenter.markers else ():
            self.writer.add_marker(
                marker.event, marker.time - self._zero, marker.delay, marker.sent
            )

    def _flush(self) -> bool:
        """Save all that is unsaved. Return False if the task had to be interrupted for that."""
        self.log_markers()
        return self._saver.save()

    def _turn_page(self, page: Scene) -> bool:
        """Show a page. Return True at the space bar, or False if a pause is asked for first."""
        self.presenter.show(page)
        if self.presenter.markers:
            self.presenter.markers.reconnect()
        response = self.presenter.response(["space"])
        while response and response.rt <= DOUBLE_TAP_S:
            response = self.presenter.response(["space"])
        return response is not None

    def _hand_back(self) -> None:
        """Let the participant say when they are ready."""
        self.read([self.screens.page(self.plan.setup.texts.resumed, "ready")], always=True)

    def _pause(self, reason: str) -> None:
        self.after_break, self.presenter.needs_focus = True, False
        self.presenter.notice = ()
        self.writer.log("pause", reason=reason, rows=self.writer.counts)
        self._flush()
        note = _UNFOCUSED if reason == "focus" else _PAUSED
        if self._ask_staff(self.screens.paused(note, "paused"), [GO_ON, STOP]) == STOP:
            raise Stopped
        self.writer.log("continue")
        self.presenter.expect_focus()

    def _ask_staff(self, scene: Scene, chords: list[str]) -> str:
        """Wait for a staff key. Meanwhile other programs can come to the front."""
        self.presenter.pause_requests = 0
        self.presenter.device.share_screen(True)
        self.presenter.show(scene)
        answer = None
        while answer is None:
            answer = self.presenter.response(chords)
            self.presenter.pause_requests = 0
        self.presenter.device.share_screen(False)
        return answer.name
