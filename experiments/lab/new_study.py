"""Making a study folder."""

import secrets
import shutil
from collections.abc import Sequence

import pandas as pd

from conditions.errors import InputError
from conditions.protocol import EXPERIMENTS, experiment_name
from conditions.sessions import recordings
from conditions.study import DEFAULTS, Study
from conditions.tables import table_file, write_table

STUDY_FILE = """\
# The seed decides every plan. Keep it the same on all PCs, and for the whole study.
seed: {seed}
experiments: [{experiments}]
"""


def init_study(
    study: Study,
    experiments: Sequence[str] = (),
    participants: int = 30,
    pcs: int = 1,
    seed: int | None = None,
) -> None:
    """Give a study a seed, a roster and editable materials. No existing file is overwritten.

    Parameters
    ----------
    experiments
        What the study runs; all five by default.
    participants, pcs
        The roster's length, and the number of PCs to spread it over.
    seed
        By default that of the sessions already in the folder, or else a random one.
    """
    if study.initialised:
        raise InputError(f"{study.root} is already a study. Edit its files, or name a new folder.")
    names = [experiment_name(name) for name in experiments] or list(EXPERIMENTS)
    if seed is None:
        real = [r.plan.setup.seed for r in recordings(study) if r.plan.source == "real"]
        seed = real[0] if real else secrets.randbelow(10**9)
    for source in [DEFAULTS / "texts.yaml", *DEFAULTS.glob("*/*")]:
        copy = study.root / source.relative_to(DEFAULTS)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    seats = [
        # Each wave starts one PC further on, or six PCs would each get one block order.
        (f"{index + 1:03}", index + 1, f"PC {(index + index // pcs) % pcs + 1}")
        for index in range(participants)
    ]
    tables = {
        "roster": pd.DataFrame(seats, columns=["participant", "slot", "pc"]),
        "exclusions": pd.DataFrame(columns=["participant", "reason", "experiment"]),
    }
    for name, table in tables.items():
        if not table_file(study.root, name):
            write_table(study.root / f"{name}.csv", table)
    settings = STUDY_FILE.format(seed=seed, experiments=", ".join(names))
    (study.root / "study.yaml").write_text(settings, encoding="utf-8")
