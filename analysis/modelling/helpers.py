"""What many models need. Each works in plain Python and in a compiled model."""

import math

import numpy as np
from numba.extending import register_jitable

from analysis.modelling.compiling import INLINED

_helper = register_jitable(**INLINED)


@_helper
def softmax(values: np.ndarray) -> np.ndarray:
    """Turn a row of values into probabilities. Multiply it by an inverse temperature first."""
    weights = np.exp(values - max(values))
    return weights / sum(weights)


@_helper
def forget(table: np.ndarray, rate: float) -> None:
    """Move every value in a table that share of the way back to chance."""
    kept, gained = 1 - rate, rate / len(table[0])
    for stimulus in range(len(table)):
        table[stimulus] = kept * table[stimulus] + gained


@_helper
def normal_cdf(x: float) -> float:
    """Return the probability that a standard normal variable is below x."""
    return 0.5 * math.erfc(-x / math.sqrt(2))
