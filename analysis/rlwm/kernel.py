"""The one learning rule, compiled. It scores choices, gives the gradient, and simulates.

Every compiled function is in this file, because numba's cache misses edits to any other.

A block's ``memory`` holds Q and W for each stimulus and action, and beside them their derivatives
with respect to the terms that shape them. Carrying those forward gives the exact gradient in the
same pass as the likelihood.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from platformdirs import user_cache_dir

from conditions.disk import check_writable
from conditions.rlwm.columns import N_ACTIONS


def _has_a_cache() -> bool:
    """Have numba keep compiled code among the user's caches, and not beside the installed code."""
    config: Any = numba.config
    config.CACHE_DIR = config.CACHE_DIR or user_cache_dir("cuelab")
    try:
        check_writable(Path(config.CACHE_DIR))
    except OSError:
        return False
    return True


SLOTS = (
    "alpha",
    "alpha_neg",
    "eta",
    "decay",
    "omega",
    "zeta_rl",
    "zeta_wm",
    "perseveration",
    "tau",
    "epsilon",
    "interaction",
    "beta_test",
    "wm_on_error",
)
"""The terms of the learning rule, which a model fills with parameters or constants."""
(
    ALPHA,
    ALPHA_NEG,
    ETA,
    DECAY,
    OMEGA,
    ZETA_RL,
    ZETA_WM,
    PERSEVERATION,
    TAU,
    EPSILON,
    INTERACTION,
    BETA_TEST,
    WM_ON_ERROR,
) = range(len(SLOTS))

BETA = 100.0
CHANCE = 1 / N_ACTIONS
P_FLOOR = 1e-5
MISS = -1

BLOCK, STIMULUS, ACTION, CORRECT_ACTION, IS_TEST = range(5)
"""Columns of a ``trials`` array. Blocks, stimuli and actions count from 0."""

# Layers of memory. SHARE is WM's part in the prediction error, interaction x omega.
Q, Q_ALPHA, Q_ALPHA_NEG, Q_ETA, Q_SHARE, Q_DECAY, W, W_DECAY = range(8)
# Rows of the choice trace.
C, C_TAU = range(2)

_NOTHING_FREE = np.zeros(len(SLOTS), bool)
_at = np.uint64  # An unsigned index spares numba its test for a negative one.

Array = np.ndarray
Row = tuple[float, float, float]

_OPTIONS: dict[str, Any] = {
    "cache": _has_a_cache(),
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}
_compiled: Callable[[Any], Any] = numba.njit(**_OPTIONS)
# These allocate nothing, and counting references to their arrays would take most of their time.
_INLINED: dict[str, Any] = {**_OPTIONS, "forceinline": True, "_nrt": False}
_inlined: Callable[[Any], Any] = numba.njit(**_INLINED)


@_compiled
def new_memory(n_blocks: int, max_set_size: int) -> Array:
    memory = np.zeros((n_blocks, W_DECAY + 1, max_set_size * N_ACTIONS))
    memory[:, Q] = memory[:, W] = CHANCE
    return memory


@_compiled
def new_trace() -> Array:
    trace = np.empty((C_TAU + 1, N_ACTIONS))
    _clear(trace)
    return trace


@_inlined
def _clear(trace: Array) -> None:
    for action in range(N_ACTIONS):
        trace[C, action], trace[C_TAU, action] = CHANCE, 0.0


@_inlined
def _lead(values: Array, start: int, a: int) -> tuple[float, float]:
    """How far each other action's value lies above action a's. Softmax needs nothing else."""
    own = values[_at(start + a)]
    return values[_at(start + (a == 0))] - own, values[_at(start + 2 - (a == 2))] - own


@_inlined
def _confusion(values: Array, n: int, s: int, a: int) -> tuple[float, float]:
    """The other stimuli's mean leads, less this stimulus's own."""
    first = second = 0.0
    for other in range(n):
        lead = _lead(values, other * N_ACTIONS, a)
        first, second = first + lead[0], second + lead[1]
    own, others = _lead(values, s * N_ACTIONS, a), max(n - 1, 1)
    return (first - n * own[0]) / others, (second - n * own[1]) / others


@_inlined
def _recalled(values: Array, n: int, s: int, a: int, zeta: float) -> tuple[float, float]:
    first, second = _lead(values, s * N_ACTIONS, a)
    if zeta:
        mixed = _confusion(values, n, s, a)
        first, second = first + zeta * mixed[0], second + zeta * mixed[1]
    return first, second


@_inlined
def _softmax(beta: float, first: float, second: float) -> Row:
    """An action's probability, and its slope with respect to each of the two leads."""
    one, two = math.exp(min(beta * first, 300.0)), math.exp(min(beta * second, 300.0))
    p = 1 / (1 + one + two)
    return p, -beta * p * p * one, -beta * p * p * two


@_inlined
def _dot(slopes: Row, leads: tuple[float, float]) -> float:
    return slopes[1] * leads[0] + slopes[2] * leads[1]


@_inlined
def _probability(
    memory: Array,
    trace: Array,
    terms: Array,
    n: int,
    s: int,
    a: int,
    at_test: bool,
    free: Array,
    gradient: Array,
    differentiate: bool,
) -> float:
    """Return the probability of an action, and add the gradient of its log for the free terms."""
    omega, beta = (0.0, terms[BETA_TEST]) if at_test else (terms[OMEGA], BETA)
    stickiness, epsilon = terms[PERSEVERATION], terms[EPSILON]
    c = _lead(trace[C], 0, a)
    q = _recalled(memory[Q], n, s, a, terms[ZETA_RL])
    w = _recalled(memory[W], n, s, a, terms[ZETA_WM])
    rl_leads = (q[0] + stickiness * c[0], q[1] + stickiness * c[1])
    rl = _softmax(beta, rl_leads[0], rl_leads[1])
    wm = _softmax(beta, w[0] + stickiness * c[0], w[1] + stickiness * c[1])
    policy = omega * wm[0] + (1 - omega) * rl[0]
    p = (1 - epsilon) * policy + epsilon * CHANCE
    if not differentiate or not P_FLOOR < p < 1 - P_FLOOR:
        return p

    scale = (1 - epsilon) / p
    via_rl, via_wm = scale * (1 - omega), scale * omega
    both = (0.0, via_rl * rl[1] + via_wm * wm[1], via_rl * rl[2] + via_wm * wm[2])
    gradient[EPSILON] += (CHANCE - policy) / p
    gradient[PERSEVERATION] += _dot(both, c)
    gradient[DECAY] += via_wm * _dot(wm, _recalled(memory[W_DECAY], n, s, a, terms[ZETA_WM]))
    zeta = terms[ZETA_RL]
    gradient[ALPHA] += via_rl * _dot(rl, _recalled(memory[Q_ALPHA], n, s, a, zeta))
    if at_test:
        gradient[BETA_TEST] += scale * _dot(rl, rl_leads) / beta
    else:
        gradient[OMEGA] += scale * (wm[0] - rl[0])
    if free[TAU]:
        gradient[TAU] += stickiness * _dot(both, _lead(trace[C_TAU], 0, a))
    if free[ALPHA_NEG]:
        gradient[ALPHA_NEG] += via_rl * _dot(rl, _recalled(memory[Q_ALPHA_NEG], n, s, a, zeta))
    if free[ETA]:
        gradient[ETA] += via_rl * _dot(rl, _recalled(memory[Q_ETA], n, s, a, zeta))
    if free[ZETA_RL]:
        gradient[ZETA_RL] += via_rl * _dot(rl, _confusion(memory[Q], n, s, a))
    if free[ZETA_WM]:
        gradient[ZETA_WM] += via_wm * _dot(wm, _confusion(memory[W], n, s, a))
    if free[INTERACTION] or terms[INTERACTION]:
        gradient[DECAY] += via_rl * _dot(rl, _recalled(memory[Q_DECAY], n, s, a, zeta))
        if terms[INTERACTION] * terms[OMEGA] <= 1:
            slope = via_rl * _dot(rl, _recalled(memory[Q_SHARE], n, s, a, zeta))
            gradient[INTERACTION] += slope * terms[OMEGA]
            gradient[OMEGA] += slope * terms[INTERACTION]
    return p


@_inlined
def _follow_choice(trace: Array, tau: float, a: int) -> None:
    for action in range(N_ACTIONS):
        error = (action == a) - trace[C, action]
        trace[C_TAU, action] += error - tau * trace[C_TAU, action]
        trace[C, action] += tau * error


@_inlined
def _credit(values: Array, n: int, s: int, a: int, step: float, spill: float) -> None:
    """Move a stimulus's value of an action by ``step``, and every other stimulus's by ``spill``."""
    if spill:
        for other in range(n):
            values[_at(other * N_ACTIONS + a)] += spill
    values[_at(s * N_ACTIONS + a)] += step - spill


@_inlined
def _reinforce(
    memory: Array, terms: Array, free: Array, n: int, s: int, a: int, reward: bool
) -> None:
    cell, eta = _at(s * N_ACTIONS + a), terms[ETA]
    share = min(terms[INTERACTION] * terms[OMEGA], 1.0)
    rate = terms[ALPHA] if reward else terms[ALPHA_NEG]
    gap = memory[W, cell] - memory[Q, cell]
    delta = reward - memory[Q, cell] - share * gap
    _credit(memory[Q], n, s, a, rate * delta, eta * rate * delta)

    # Each derivative of the step has a part of its own, and a part through Q itself.
    through_q = -rate * (1 - share)
    if free[ALPHA]:
        step = through_q * memory[Q_ALPHA, cell] + reward * delta
        _credit(memory[Q_ALPHA], n, s, a, step, eta * step)
    if free[ALPHA_NEG]:
        step = through_q * memory[Q_ALPHA_NEG, cell] + (1 - reward) * delta
        _credit(memory[Q_ALPHA_NEG], n, s, a, step, eta * step)
    if free[ETA]:
        step = through_q * memory[Q_ETA, cell]
        _credit(memory[Q_ETA], n, s, a, step, eta * step + rate * delta)
    if free[INTERACTION] or terms[INTERACTION]:
        step = through_q * memory[Q_SHARE, cell] - rate * gap
        _credit(memory[Q_SHARE], n, s, a, step, eta * step)
        step = through_q * memory[Q_DECAY, cell] - rate * share * memory[W_DECAY, cell]
        _credit(memory[Q_DECAY], n, s, a, step, eta * step)


@_inlined
def _learn(
    memory: Array, trace: Array, terms: Array, free: Array, n: int, s: int, a: int, reward: bool
) -> None:
    if a != MISS:
        _reinforce(memory, terms, free, n, s, a, reward)
        _follow_choice(trace, terms[TAU], a)
    decay, w, w_decay = terms[DECAY], memory[W], memory[W_DECAY]
    for cell in range(n * N_ACTIONS):
        before = w[cell]
        w_decay[cell] += CHANCE - before - decay * w_decay[cell]
        w[cell] = before + decay * (CHANCE - before)
    if a != MISS and (terms[WM_ON_ERROR] or reward):
        w[s * N_ACTIONS + a], w_decay[s * N_ACTIONS + a] = reward, 0.0


@_compiled
def log_likelihood(
    trials: Array, set_sizes: Array, terms: Array, free: Array, gradient: Array
) -> float:
    """Score one person's trials, learning blocks in order and then any test.

    ``terms``, ``free`` and ``gradient`` have a row per block and a column per term. The gradient
    of each free term is added to ``gradient``; with no term free, none is computed.
    """
    memories, trace = new_memory(len(set_sizes), set_sizes.max()), new_trace()
    return _score(memories, trace, trials, set_sizes, terms, free, gradient, free.any())


@_inlined
def _score(
    memories: Array,
    trace: Array,
    trials: Array,
    set_sizes: Array,
    terms: Array,
    free: Array,
    gradient: Array,
    differentiate: bool,
) -> float:
    total, product = 0.0, 1.0
    start = 0
    while start < len(trials):
        block, at_test = trials[start, BLOCK], trials[start, IS_TEST] == 1
        memory, own, n = memories[block], terms[block], set_sizes[block]
        own_free, own_gradient = free[block], gradient[block]
        if not at_test:
            _clear(trace)
        t = start
        while t < len(trials) and trials[t, BLOCK] == block and trials[t, IS_TEST] == at_test:
            s, a = trials[t, STIMULUS], trials[t, ACTION]
            if a != MISS:
                p = _probability(
                    memory, trace, own, n, s, a, at_test, own_free, own_gradient, differentiate
                )
                product *= min(max(p, P_FLOOR), 1 - P_FLOOR)
                if product < 1e-200:  # One logarithm then serves hundreds of trials.
                    total, product = total + math.log(product), 1.0
            if not at_test:
                _learn(memory, trace, own, own_free, n, s, a, a == trials[t, CORRECT_ACTION])
            elif a != MISS:
                _follow_choice(trace, own[TAU], a)
            t += 1
        start = t
    return total + math.log(product)


@_compiled
def objective(
    point: Array, search: Array, trials: Array, set_sizes: Array, fixed: Array, index: Array
) -> tuple[float, Array]:
    """Return minus the log likelihood, and its gradient, at a point of the search space.

    ``index`` says which parameter fills each term, or is -1 where ``fixed`` does. A row of
    ``search`` gives a parameter's offset, factor and bounds, as `analysis.modelling.fitting` does.
    """
    values, slopes = point / search[:, 1], 1 / search[:, 1]
    for k in range(len(point)):
        if search[k, 0]:
            slopes[k] *= math.exp(values[k])
            values[k] = math.exp(values[k]) - search[k, 0]
        values[k] = min(max(values[k], search[k, 2]), search[k, 3])
    terms, by_term, gradient = fixed.copy(), np.zeros_like(fixed), np.zeros(len(point))
    for (block, term), k in np.ndenumerate(index):
        if k >= 0:
            terms[block, term] = values[k]
    total = log_likelihood(trials, set_sizes, terms, index >= 0, by_term)
    for (block, term), k in np.ndenumerate(index):
        if k >= 0:
            gradient[k] -= by_term[block, term] * slopes[k]
    return -total, gradient


@_compiled
def choose(
    memory: Array, trace: Array, terms: Array, n: int, s: int, at_test: bool, draw: float
) -> int:
    """Pick an action with a uniform random number. At test, that also moves the choice trace."""
    a = 0
    while a < N_ACTIONS - 1:
        draw -= _probability(memory, trace, terms, n, s, a, at_test, _NOTHING_FREE, terms, False)
        if draw < 0:
            break
        a += 1
    if at_test:
        _follow_choice(trace, terms[TAU], a)
    return a


@_compiled
def learn(memory: Array, trace: Array, terms: Array, n: int, s: int, a: int, reward: bool) -> None:
    _learn(memory, trace, terms, _NOTHING_FREE, n, s, a, reward)


@_compiled
def simulate(trials: Array, set_sizes: Array, terms: Array, draws: Array) -> Array:
    """Play the trials once per row of uniform ``draws``, and return the actions. Misses stay."""
    actions = np.full(draws.shape, MISS)
    for run in range(len(draws)):
        memories, trace = new_memory(len(set_sizes), set_sizes.max()), new_trace()
        for t in range(len(trials)):
            block, s, at_test = trials[t, BLOCK], trials[t, STIMULUS], trials[t, IS_TEST] == 1
            memory, own, n = memories[block], terms[block], set_sizes[block]
            if not at_test and t and block != trials[t - 1, BLOCK]:
                _clear(trace)
            if trials[t, ACTION] != MISS:
                actions[run, t] = choose(memory, trace, own, n, s, at_test, draws[run, t])
            if not at_test:
                a = actions[run, t]
                learn(memory, trace, own, n, s, a, a == trials[t, CORRECT_ACTION])
    return actions
