"""The default Bayes factor for a one-sample or paired t-test."""

import math

import numpy as np
from scipy.special import logsumexp

PRIOR_SCALE = 0.707


def bf01(t: float, n: int) -> float:
    """Return the JZS Bayes factor for no effect (Rouder et al., 2009), with a Cauchy prior.

    It is worked out in logarithms, so an overwhelming effect gives 0 and no overflow.
    """
    df = n - 1
    # Over log g, the effect's variance, the integrand is a smooth bump that an even grid sums well.
    log_g, step = np.linspace(-15, 80, 9501, retstep=True)
    spread = 1 + n * PRIOR_SCALE**2 * np.exp(log_g)
    log_likelihood = -np.log(spread) / 2 - n / 2 * np.log1p(t**2 / (spread * df))
    log_prior = -(math.log(2 * math.pi) + log_g + np.exp(-log_g)) / 2
    log_effect = float(logsumexp(log_likelihood + log_prior)) + math.log(step)
    return math.exp(-n / 2 * math.log1p(t**2 / df) - log_effect)
