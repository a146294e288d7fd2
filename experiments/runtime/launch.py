"""Starting or resuming a session: all that must hold first, and all that must happen after."""

import platform
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module

from filelock import FileLock, Timeout

from conditions import VERSION
from conditions.counterbalancing import make_plan
from conditions.errors import InputError
from conditions.exclusions import id_key
from conditions.materials import load_materials
from conditions.plan import Plan, Source
from conditions.protocol import experiment_name
from conditions.roster import clean_id, find_seat, seat_of
from conditions.sessions import Recording, checksums, find_recording, recordings_in
from conditions.study import Study
from experiments.runtime import checks
from experiments.runtime.presenter import Presenter
from experiments.runtime.record import Record
from experiments.runtime.scenes import Device
from experiments.runtime.screens import PILOT_BANNER, Screens, screens_for
from experiments.runtime.session import Session, Stopped


@dataclass(frozen=True)
class Request:
    """Who is to sit which experiment."""

    study: Study
    experiment: str
    participant: str
    source: Source = "real"
    resume: bool = False
    group: str | None = None
    replaces: str | None = None

    def existing(self) -> Recording | None:
        folder = self.study.sessions_folder(
            experiment_name(self.experiment), pilot=self.source == "pilot"
        )
        return find_recording(folder, clean_id(self.participant))


def run(request: Request, open_device: Callable[[], Device], *, check: bool = True) -> Recording:
    """Run a session until it ends or the experimenter stops it, and return what it recorded.

    Raises `InputError` before the participant has seen anything if the session cannot run.
    """
    experiment = experiment_name(request.experiment)
    sessions = request.study.sessions_folder(experiment, pilot=request.source == "pilot")
    free_mb = checks.check_folder(sessions)
    with _sole_use(request):
        existing, screens = request.existing(), vetted_screens(request)
        plan = screens.plan
        record = Record(existing) if existing else None
        with closing(open_device()) as device:
            presenter = Presenter(device, PILOT_BANNER if plan.source == "pilot" else ())
            findings = checks.check_equipment(presenter, [plan.setup.protocol]) if check else None
            record = record or Record.create(sessions / plan.participant, plan)
            record.log(
                "start",
                run=uuid.uuid4().hex,
                resumed=existing is not None,
                changed=record.changed,
                pc=platform.node() if plan.source != "simulated" else "virtual",
                system=platform.platform(),
                versions={
                    "python": platform.python_version(),
                    "cuelab": VERSION,
                },
                device=device.details,
                refresh_hz=round(1 / device.frame_s, 2),
                free_mb=free_mb,
                checks=findings,
            )
            record.flush()
            _sit(Session(screens, presenter, record, resumed=existing is not None))
    return Recording(record.folder)


def vetted_screens(request: Request) -> Screens:
    """Check all that can be checked without a window, and change nothing."""
    screens = screens_for(_plan(request), request.study)
    checks.check_scenes(screens.every())
    return screens


def _plan(request: Request) -> Plan:
    """Return the stored plan of a session to resume, or draw the plan of a new one."""
    participant, existing = clean_id(request.participant), request.existing()
    if existing is None:
        if request.resume:
            raise InputError(f"{participant} has no {request.experiment} session here to resume.")
        return _new_plan(request, participant)
    if existing.state != "unfinished":
        raise InputError(f"{existing.participant} has already done this experiment. Use a new ID.")
    if not request.resume:
        raise InputError(
            f"{existing.participant} has an unfinished session. Go on with it using --resume, "
            "or use a new ID."
        )
    if request.group and request.group.lower() != existing.plan.group:
        raise InputError("A resumed session keeps its group. Leave out --group.")
    return existing.plan


def _new_plan(request: Request, participant: str) -> Plan:
    study, group = request.study, request.group
    materials = load_materials(study, request.experiment)
    experiment = materials.setup.experiment
    if request.source != "real":
        slot = seat_of((), participant).slot
        return make_plan(materials, participant, slot, source=request.source, group=group)
    if experiment not in study.settings.experiments:
        names = ", ".join(study.settings.experiments)
        raise InputError(
            f"This study runs {names}. Add {experiment} to its study.yaml to run that."
        )
    if request.replaces is None:
        seat = seat_of(study.roster, participant)
        return make_plan(materials, seat.participant, seat.slot, group=group)

    replaced = clean_id(request.replaces)
    slot, inherited_group = _vacated(study, experiment, replaced)
    own_seat = find_seat(study.roster, participant)
    if id_key(replaced) == id_key(participant) or (own_seat and own_seat.slot != slot):
        raise InputError(f"A replacement needs an ID of their own, such as {replaced}b.")
    return make_plan(
        materials, participant, slot, group=group or inherited_group, replaces=replaced
    )


def _vacated(study: Study, experiment: str, dropout: str) -> tuple[int, str | None]:
    """Return a dropout's slot, and their group if it was not the slot's own."""
    folder = study.sessions_folder(experiment)
    for other in recordings_in(folder):
        if id_key(other.plan.replaces or "") == id_key(dropout):
            raise InputError(f"{other.participant} has already replaced {dropout}.")
    if (recording := find_recording(folder, dropout)) is None:
        return seat_of(study.roster, dropout).slot, None
    listed = study.exclusions.reason(dropout, experiment)
    if recording.state == "finished" and not (listed or recording.performance_fault()):
        raise InputError(
            f"{dropout} finished and is not excluded, so needs no replacement. To leave them out, "
            "list them in the study's exclusions.csv."
        )
    return recording.plan.slot, recording.plan.group if recording.plan.group_overridden else None


@contextmanager
def _sole_use(request: Request) -> Iterator[None]:
    """Hold a lock that the system releases even if this process is killed."""
    name = f"{experiment_name(request.experiment)} {id_key(clean_id(request.participant))}.lock"
    try:
        lock = FileLock(request.study.root / ".locks" / name).acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"{request.participant}'s session is open in another window.") from error
    with lock:
        yield


def _sit(session: Session[Screens]) -> None:
    script = import_module("experiments." + session.plan.setup.experiment.replace("-", "_"))
    reason = "error"
    try:
        if session.after_break:
            session.read([session.screens.page(session.screens.texts.resumed)])
        script.procedure(session)
    except (Stopped, KeyboardInterrupt):
        reason = "experimenter"
    finally:
        if not session.ended:
            with suppress(OSError):  # A failing disk must not hide why the session stopped.
                session.record.flush()
                session.record.log("stop", reason=reason, sha256=checksums(session.record.folder))
                session.record.flush()
