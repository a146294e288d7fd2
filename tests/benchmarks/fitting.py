"""The speed of a 20-start fit of 702 trials, beside two slower ways on the same starts."""

import time
from functools import partial
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from analysis.inference import fitting
from analysis.rlwm import MODELS, kernel, simulate_trials
from analysis.rlwm.fits import choices_by_person
from analysis.rlwm.likelihood import Problem
from tests.analysis.plain import plain_log_likelihood

PEOPLE = 3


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

    def plain(point):
        return -plain_log_likelihood(
            rows, dict(zip(layout.parameters, values(point).tolist(), strict=True))
        )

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
                    trials[trials.participant == who].to_dict("records"),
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
