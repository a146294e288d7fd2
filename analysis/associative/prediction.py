"""What associative models predict for a design."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.associative.models.base import Model
from analysis.associative.models.names import get_model
from analysis.associative.notation import Design, parse_design
from conditions.errors import InputError

DEFAULT_MODELS = ("subsampling", "rescorla_wagner", "pearce", "replaced_elements")
MAX_RUNS = 100_000
MAX_RESPONSES = 20_000_000


def predict(
    design: str,
    models: Sequence[str] | Mapping[str, Model] | str = DEFAULT_MODELS,
    *,
    runs: int = 80,
    seed: int = 0,
) -> pd.DataFrame:
    """Run models through a design, shuffling each phase's trials anew for every run.

    Parameters
    ----------
    design
        For example ``30A+/30AB- | 30B+ | A?/B?/AB?``; see `parse_design`.
    models
        Names with any settings, such as ``subsampling:eta=1/30``, or models by label.

    Returns
    -------
    pandas.DataFrame
        The ``mean`` and ``sem`` over runs of the expected response. A ``training`` row is one
        presentation of a compound, before its outcome; a ``test`` row is a probe after ``phase``.
    """
    parsed = parse_design(design)
    if not isinstance(models, Mapping):
        models = {
            name: get_model(name) for name in ([models] if isinstance(models, str) else models)
        }
    n_trials = sum(trial.count for phase in parsed.phases for trial in phase)
    if not 2 <= runs <= MAX_RUNS or runs * n_trials > MAX_RESPONSES:
        raise InputError(f"Use 2 to {MAX_RUNS:,} runs, and up to {MAX_RESPONSES:,} runs x trials.")
    rows = [
        (label, *row)
        for label, model in models.items()
        for row in _run(parsed, label, model, runs, np.random.default_rng(seed))
    ]
    columns = ["model", "stage", "phase", "compound", "presentation", "mean", "sem"]
    return pd.DataFrame(rows, columns=columns)


def _run(
    design: Design, label: str, model: Model, runs: int, rng: np.random.Generator
) -> list[tuple]:
    compounds = design.compounds
    learners = model.start(compounds, runs, rng)
    # The models work on outcomes from 0 to 1, which matters to subsampling's softmax.
    scale = max(1, *(trial.outcome for phase in design.phases for trial in phase))
    rows = []

    def record(
        stage: str, phase: int, compound: str, presentation: float, responses: np.ndarray
    ) -> None:
        if not (np.abs(responses) < 100).all():
            raise InputError(f"{label} overshoots without limit on this design. Lower its beta.")
        sem = scale * responses.std(ddof=1) / runs**0.5
        rows.append((stage, phase, compound, presentation, scale * responses.mean(), sem))

    for number, phase in enumerate([(), *design.phases]):
        types = np.repeat(np.arange(len(phase)), [trial.count for trial in phase])
        order = rng.permuted(np.tile(types, (runs, 1)), axis=1)
        shown = np.array([compounds.index(trial.compound) for trial in phase], int)[order]
        outcomes = np.array([trial.outcome / scale for trial in phase])[order]
        expected = np.empty(order.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            for trial in range(len(types)):
                expected[:, trial] = learners.expect(shown[:, trial])
                learners.respond(shown[:, trial])
                learners.learn(outcomes[:, trial])
        for compound in dict.fromkeys(trial.compound for trial in phase):
            own = expected[shown == compounds.index(compound)].reshape(runs, -1)
            for presentation, responses in enumerate(own.T, 1):
                record("training", number, compound, presentation, responses)
        for compound in (compound for after, compound in design.probes if after == number):
            record(
                "test",
                number,
                compound,
                np.nan,
                learners.expect(np.full(runs, compounds.index(compound))),
            )
    return rows
