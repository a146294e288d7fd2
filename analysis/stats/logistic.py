"""Logistic regression that stays finite when a predictor separates the outcomes."""

import numpy as np
from scipy.special import expit, log_expit


def firth_regression(predictors: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Return the intercept and weights that maximise Firth's (1993) penalised likelihood."""
    design = np.column_stack([np.ones(len(outcome)), predictors])

    def information(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        p = expit(design @ weights)
        return p, (design.T * (p * (1 - p))) @ design

    def penalised(weights: np.ndarray) -> float:
        loglik = log_expit((2 * outcome - 1) * (design @ weights)).sum()
        return loglik + np.linalg.slogdet(information(weights)[1])[1] / 2

    weights = np.zeros(design.shape[1])
    for _ in range(500):
        p, fisher = information(weights)
        inverse = np.linalg.inv(fisher)
        leverage = p * (1 - p) * ((design @ inverse) * design).sum(axis=1)
        step = inverse @ design.T @ (outcome - p + leverage * (0.5 - p))
        before = penalised(weights)
        while np.abs(step).max() > 1e-8 and not penalised(weights + step) >= before:
            step /= 2
        weights = weights + step
        if np.abs(step).max() <= 1e-8:
            break
    return weights
