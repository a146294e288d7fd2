"""Time and memory of whole commands at a usual study's size and at ten times that."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from analysis.rlwm import simulate_trials
from analysis.rlwm.models.similarity import MAIN


def measure(*arguments):
    """Return the seconds taken, and the peak megabytes of the command and all its workers.

    Memory is the proportional set size, which counts a library that they share once.
    """
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "run_session", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_full_info().pss for p in [process, *process.children(True)])
                )
            time.sleep(0.5)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for people in (89, 890):
            simulate_trials("rlwm-exp1", people)[0].to_csv(
                Path(folder, f"{people}.csv"), index=False
            )
        for command in (["analyze"], ["fit", "--models", ",".join(model.name for model in MAIN)]):
            usual, large = (
                measure(*command, Path(folder, f"{n}.csv"), "--out", Path(folder, str(n)))
                for n in (89, 890)
            )
            print(
                f"{command[0]}: 89 people {usual[0]:.0f} s, {usual[1]:.0f} MB; 890 people "
                f"{large[0]:.0f} s, {large[1]:.0f} MB; ratios {large[0] / usual[0]:.1f} and "
                f"{large[1] / usual[1]:.1f}"
            )
