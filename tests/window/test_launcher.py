import subprocess
import time

import pytest

from conditions.study.session import StoredSession
from tests.studies import Crash, crashing_at, run_virtual, short_study
from tests.window.screen import finish, puppet

pytestmark = [pytest.mark.window, pytest.mark.linux]


def answer(display, title, *steps):
    """Wait for a dialog, fill it in from the keyboard and press Enter."""

    def xdotool(*words):
        return subprocess.run(
            ["xdotool", *words], env=display, check=True, capture_output=True, text=True, timeout=90
        ).stdout

    window = xdotool("search", "--sync", "--onlyvisible", "--name", f"^{title}$").split()[-1]
    xdotool("windowfocus", "--sync", window)
    time.sleep(0.4)
    for step in steps:
        xdotool(*(["key", *step] if isinstance(step, tuple) else ["type", step]))
    xdotool("key", "Return")
    time.sleep(0.4)


def test_the_dialog_catches_a_typing_error_and_then_starts_a_session(display, tmp_path):
    study = short_study(tmp_path / "my study", experiments=["summation-exp2a"])
    display = display | {"HOME": str(tmp_path)}
    with puppet(display, "run_session.py") as process:
        try:
            answer(display, "cuelab", "0O2", ("Tab",), "summation-exp2a", ("Tab",), str(study.root))
            answer(display, "cuelab", ("ctrl+a",), "002")
            answer(display, "cuelab: start")
            answer(display, "cuelab: session over")
            output = finish(process)
        finally:
            process.kill()
    assert [r.name for r in (study.root / "data" / "summation-exp2a").iterdir()] == ["002"]
    assert StoredSession(study.root / "data" / "summation-exp2a" / "002").state == "finished"
    assert "Finished" in output and "intra" not in output


def test_the_dialog_offers_to_resume(display, tmp_path):
    study = short_study(tmp_path / "cuelab", experiments=["rlwm-exp1"])
    with pytest.raises(Crash):
        run_virtual(study, "rlwm-exp1", person=crashing_at("stimulus", 15))
    display = display | {"HOME": str(tmp_path)}
    with puppet(display, "run_session.py") as process:
        try:
            answer(display, "cuelab", "001")
            answer(display, "cuelab: resume")
            answer(display, "cuelab: session over")
            finish(process)
        finally:
            process.kill()
    stored = StoredSession(study.root / "data" / "rlwm-exp1" / "001")
    assert stored.state == "finished"
    assert list(stored.table("learning").after_break) == [0] * 14 + [1, 0, 0, 0]
