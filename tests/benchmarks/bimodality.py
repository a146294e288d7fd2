"""How often each dip test finds a second mode in simulated whole-number ratings."""

import joblib
import numpy as np
import pandas as pd

from analysis.stats.bimodality import dip_tests

SAMPLES = 400
RATINGS = {
    "normal, SD 0.5": lambda rng, n: rng.normal(10, 0.5, n),
    "normal, SD 1": lambda rng, n: rng.normal(10, 1, n),
    "normal, SD 2": lambda rng, n: rng.normal(12, 2, n),
    "normal, SD 4": lambda rng, n: rng.normal(15, 4, n),
    "uniform on 8 to 14": lambda rng, n: rng.uniform(7.5, 14.5, n),
    "70% exactly 10, the rest SD 3": lambda rng, n: rng.normal(10, 3 * (rng.random(n) > 0.7)),
    "70% near 10 and 30% near 20": lambda rng, n: rng.normal(
        rng.choice([10, 20], n, p=[0.7, 0.3]), 1.5
    ),
}


def rates(name, n):
    rng = np.random.default_rng(n)
    tests = pd.DataFrame(dip_tests(RATINGS[name](rng, n).round()) for _ in range(SAMPLES))
    return name, n, (tests.p_hartigan < 0.05).mean(), (tests.p_rounded < 0.05).mean()


if __name__ == "__main__":
    rows = joblib.Parallel(-1)(joblib.delayed(rates)(name, n) for name in RATINGS for n in (20, 58))
    print(
        pd.DataFrame(rows, columns=["ratings", "n", "hartigan", "verdict"]).to_string(index=False)
    )
