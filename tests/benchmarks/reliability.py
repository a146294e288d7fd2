"""How often 20 starts end within 0.01 of the best of 500, on simulated people."""

import pandas as pd

from analysis import rlwm
from analysis.rlwm.models.similarity import MAIN

PEOPLE_PER_MODEL = 15

if __name__ == "__main__":
    simulated = [
        rlwm.simulate_trials("rlwm-exp1", PEOPLE_PER_MODEL, model=model, seed=seed)[0].assign(
            participant=lambda trials, model=model: model.name + trials.participant
        )
        for seed, model in enumerate(MAIN)
    ]
    trials = pd.concat(simulated)
    usual, thorough = rlwm.fit(trials), rlwm.fit(trials, starts=500, seed=1000)
    usual["found"] = usual.loglik > thorough.loglik - 0.01
    print(usual.groupby("model", sort=False).found.agg(["sum", "size"]))
    main = usual.found[usual.model.isin([model.name for model in MAIN])]
    print(
        f"Main models: {main.mean():.1%} of {len(main)}. All: {usual.found.mean():.1%} of "
        f"{len(usual)}."
    )
