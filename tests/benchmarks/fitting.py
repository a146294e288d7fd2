"""The speed of a 20-start fit of 702 trials, beside two slower ways on the same starts."""

import time
from functools import partial
from math import exp, log
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from analysis.modelling import fitting
from analysis.rlwm import MODELS, kernel, simulate_trials
from analysis.rlwm.fits import choices_by_person
from analysis.rlwm.likelihood import Problem

PEOPLE = 2


def plain_cost(blocks, alphas, decay, omegas, perseveration, epsilon):
    """This one model in lean Python. The tests' general likelihood would flatter the ratio."""
    total = 0
    for condition, n, trials in blocks:
        q, w = ([[1 / 3] * 3 for _ in range(n)] for _ in range(2))
        sticky = [0, 0, 0]
        for s, a, reward in trials:
            rl = [exp(100 * (value + c)) for value, c in zip(q[s], sticky, strict=True)]
            wm = [exp(100 * (value + c)) for value, c in zip(w[s], sticky, strict=True)]
            p = omegas[n] * wm[a] / sum(wm) + (1 - omegas[n]) * rl[a] / sum(rl)
            total -= log(min(max((1 - epsilon) * p + epsilon / 3, 1e-5), 1 - 1e-5))
            q[s][a] += reward * alphas[condition] * (1 - q[s][a])
            sticky = [0, 0, 0]
            sticky[a] = perseveration
            w = [[value + decay * (1 / 3 - value) for value in row] for row in w]
            w[s][a] = reward
    return total


def by_finite_differences(cost, start, bounds):
    result = minimize(cost, start, method="L-BFGS-B", bounds=bounds)
    return result.fun, result.x


def timed(objective, problem, descend=fitting.descend):
    with mock.patch.object(fitting, "descend", descend):
        start = time.process_time()
        loglik = fitting.maximise(objective, problem.layout.parameters, 20, 0).loglik
        return time.process_time() - start, loglik


def one_person(problem, rows):
    layout, choices, exact = problem.layout, problem.choices, problem.objective()
    offset, factor = fitting.search_space(layout.parameters.values()).T[:2]
    nothing_free, set_sizes, points = np.zeros(layout.index.shape, bool), choices.set_sizes, []

    def values(point):
        return np.where(offset > 0, np.exp(point / factor) - offset, point / factor)

    def compiled(point):
        slots = np.where(layout.index >= 0, values(point)[layout.index], layout.fixed)
        return -kernel.log_likelihood(choices.trials, set_sizes, slots, nothing_free, slots)

    answers = rows[["stimulus", "action", "correct"]].astype(int) - [1, 1, 0]
    blocks = [
        (own.condition.iloc[0], int(own.set_size.iloc[0]), answers.loc[own.index].values.tolist())
        for _, own in rows.groupby("block")
    ]

    def plain(point):
        v = dict(zip(layout.parameters, values(point).tolist(), strict=True))
        alphas = {condition: v[f"alpha_{condition}"] for condition, _, _ in blocks}
        omegas = {3: v["omega_3"], 6: v["omega_6"]}
        return plain_cost(blocks, alphas, v["decay"], omegas, v["perseveration"], v["epsilon"])

    timed(lambda point: points.append(point.copy()) or exact(point), problem)
    compiled(points[0])
    start = time.process_time()
    list(map(exact, points))
    in_kernel = time.process_time() - start
    slowly = partial(timed, problem=problem, descend=by_finite_differences)
    return timed(exact, problem), slowly(compiled), slowly(plain), (in_kernel, np.nan)


if __name__ == "__main__":
    trials, _ = simulate_trials("rlwm-exp1", PEOPLE)
    with threadpool_limits(1):
        results = np.mean(
            [
                one_person(
                    Problem.of(choices, MODELS["rl_learning_rate"]),
                    trials[trials.participant == who],
                )
                for who, choices in choices_by_person(trials).items()
            ],
            axis=0,
        )
    for name, (seconds, loglik) in zip(
        ("cuelab", "kernel, finite differences", "plain Python"), results, strict=False
    ):
        print(
            f"{name}: {seconds:.3f} CPU s, {seconds / results[0, 0]:.1f} times; mean log "
            f"likelihood {loglik:.3f}"
        )
    print(f"Share of cuelab's time in the kernel: {results[3, 0] / results[0, 0]:.0%}")
