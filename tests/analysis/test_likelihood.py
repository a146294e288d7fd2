import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from analysis.modelling.fitting import descend, informed_starts
from analysis.rlwm import MODELS, log_likelihood
from analysis.rlwm.likelihood import Choices, Problem
from analysis.rlwm.models import OPTIONS, get_model
from conditions.errors import InputError
from tests.analysis.plain import plain_log_likelihood

PARAMS = {
    "alpha": 0.02,
    "decay": 0.2,
    "omega_3": 0.8,
    "omega_6": 0.3,
    "perseveration": 0.002,
    "epsilon": 0.05,
}
variations = given(
    st.sampled_from(list(MODELS)),
    st.lists(st.sampled_from(list(OPTIONS)), max_size=4, unique=True),
    st.booleans(),
    st.integers(0, 1000),
)


@pytest.fixture(scope="module")
def person(trials):
    return trials[trials.participant == "1"]


@pytest.mark.parametrize(
    ("file", "option"), [("loglik", ""), ("loglik_wm_reward_only", "+wm_reward_only")]
)
def test_every_reference_record_matches(reference, trials, file, option):
    records = json.loads((reference / f"rlwm/{file}.json").read_bytes())
    people = dict(list(trials.groupby("participant")))
    assert len(records) == 195
    for record in records:
        switches = {name: record.get(name, False) for name in ("test_phase", "interaction")}
        found = log_likelihood(
            people[str(record["participant"])],
            record["model"] + option,
            record["params"],
            **switches,
        )
        assert found == pytest.approx(record["loglik"], abs=1e-8), record


def somewhere(person, name, options, test_phase, seed):
    model = get_model("+".join([name, *options]), test_phase=test_phase)
    problem = Problem.of(Choices.of(person), model)
    return model, problem, informed_starts(problem.layout.parameters.values(), 1, seed)[0]


@settings(max_examples=80)
@variations
def test_any_options_match_the_plain_likelihood(person, name, options, test_phase, seed):
    model, problem, point = somewhere(person, name, options, test_phase, seed)
    params = {
        k: p.from_search(x)
        for (k, p), x in zip(problem.layout.parameters.items(), point, strict=True)
    }
    expected = plain_log_likelihood(
        person[test_phase | (person.phase == "learning")].to_dict("records"),
        params,
        omega={"rl_only": 0, "wm_only": 1}.get(name),
        zeta_on="wm" if name == "wm_decision_confusion" else "rl",
        interaction=int("interaction" in options),
        reward_only="wm_reward_only" in options,
    )
    assert log_likelihood(person, model, params) == pytest.approx(expected, abs=1e-8)
    assert -problem.objective()(point)[0] == pytest.approx(expected, abs=1e-8)


@settings(max_examples=150)
@variations
def test_gradients_match_finite_differences(person, name, options, test_phase, seed):
    _, problem, point = somewhere(person, name, options, test_phase, seed)
    objective, step = problem.objective(), 1e-6
    differences = [
        (objective(point + h)[0] - objective(point - h)[0]) / (2 * step)
        for h in step * np.eye(len(point))
    ]
    assert objective(point)[1] == pytest.approx(differences, rel=1e-4, abs=1e-4)


def test_our_stepping_of_l_bfgs_b_is_scipys(person):
    _, problem, _ = somewhere(person, "wm_decay", [], False, 0)
    parameters = problem.layout.parameters.values()
    bounds = np.array([(p.to_search(p.low), p.to_search(p.high)) for p in parameters])
    for start in informed_starts(parameters, 5, 0):
        theirs = minimize(problem.objective(), start, method="L-BFGS-B", jac=True, bounds=bounds)
        assert descend(problem.objective(), start, bounds)[1] == pytest.approx(theirs.x, abs=1e-12)


def test_a_user_declares_a_model_in_one_line(person):
    lapse = MODELS["rlwm"].vary("lapse", epsilon="epsilon_{condition}", decay=0.2)
    params = {k: v for k, v in PARAMS.items() if k not in ("epsilon", "decay")}
    params |= {"epsilon_standard": 0.01, "epsilon_text": 0.1, "epsilon_variants": 0.3}
    expected = plain_log_likelihood(
        person[person.phase == "learning"].to_dict("records"), params | {"decay": 0.2}
    )
    assert log_likelihood(person.sample(frac=1, random_state=0), lapse, params) == pytest.approx(
        expected
    )


def test_other_set_sizes_match_the_plain_likelihood(collins):
    person = collins[collins.participant == "2"]
    params = PARAMS | {"omega_2": 0.9, "omega_4": 0.6, "omega_5": 0.5}
    assert log_likelihood(person, "rlwm", params) == pytest.approx(
        plain_log_likelihood(person.to_dict("records"), params)
    )


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        ("rlvm", {}, "Unknown model 'rlvm'. Did you mean 'rlwm'"),
        ("rlwm+lapse", {}, "option 'lapse'"),
        ("rlwm", {"alhpa": 0.1}, "'alhpa'"),
        ("rlwm", {"decay": 1.2}, "decay is 1.2, outside"),
        ("rlwm", {"decay": float("nan")}, "No value was given for decay"),
        ("wm_decay", {}, "'decay'"),
        (MODELS["rlwm"].vary("odd", tau=3), {}, "odd's tau is 3"),
    ],
)
def test_a_mistake_is_named(person, model, change, message):
    with pytest.raises(InputError, match=message):
        log_likelihood(person, model, PARAMS | change)


def test_trials_that_would_overrun_the_kernel_are_refused(person, trials):
    for faulty in (
        person.assign(stimulus=person.stimulus + 1),
        person.assign(action=4),
        person.assign(action=0),
        trials,
    ):
        with pytest.raises(InputError):
            log_likelihood(faulty, "rlwm", PARAMS)
