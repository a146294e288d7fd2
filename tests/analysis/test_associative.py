import json

import numpy as np
import pandas as pd
import pytest

from analysis import summation
from analysis.associative.models.error_correcting import RescorlaWagner
from analysis.associative.models.subsampling import Subsampling
from analysis.associative.notation import TrialType, parse_design
from conditions.errors import InputError


def answers(reference, name):
    return json.loads((reference / f"associative/{name}.json").read_bytes())


def at_test(design, models, **options):
    table = summation.predict(design, models, **options)
    return table[table.stage == "test"].set_index("compound")["mean"]


def test_rescorla_wagner_matches_calmr_trial_by_trial(reference):
    for case in answers(reference, "rescorla_wagner").values():
        compounds = sorted(
            {trial.removesuffix("(US)").lstrip("#") for trial in case["trials"]}
            | set(case["final_v"])
        )
        model = RescorlaWagner(
            saliences=case["alpha"],
            beta=case["beta_reinforced"],
            beta_nonreinforced=case["beta_nonreinforced"],
        )
        learners = model.start(compounds, 1, None)
        for trial, expected in zip(case["trials"], case["prediction_before_update"], strict=True):
            shown = np.array([compounds.index(trial.removesuffix("(US)").lstrip("#"))])
            assert learners.respond(shown)[0] == pytest.approx(expected, abs=1e-10)
            if "#" not in trial:
                learners.learn(np.array([case["lambda"] * trial.endswith("(US)")]))
        final = {
            cue: learners.expect(np.array([compounds.index(cue)]))[0] for cue in case["final_v"]
        }
        assert final == pytest.approx(case["final_v"], abs=1e-10)


@pytest.mark.parametrize(
    ("group", "a", "b"), [("intra", 10, 10), ("intra2_exp2a", 10, 8), ("intra2_exp2b", 8, 10)]
)
def test_asymptotes_match_a_linear_solve(reference, group, a, b):
    names = {
        "rw_with_unique_cues": "rescorla_wagner:unique_cues=1:beta=0.3",
        "pearce_d2": "pearce:beta=1",
    }
    for name, expected in answers(reference, "asymptotes")["ABX"].items():
        model = names.get(
            name, name.replace("rem_r", "replaced_elements:replacement=") + ":beta=0.7"
        )
        found = at_test(f"120AXY({a})/120BXY({b})/120CXY-/120DXY- | ABX?/ABY?", model, runs=2)
        assert list(found) == pytest.approx([expected[group]] * 2, abs=1e-6), name


def test_subsampling_matches_the_reference_within_monte_carlo_error(reference):
    runs = 1500
    for case in answers(reference, "subsampling")["cases"]:
        phases = [
            "/".join(f"{t['n']}{t['compound']}({t['outcome']})" for t in phase)
            for phase in case["phases"]
        ]
        design = " | ".join([*phases, "/".join(f"{probe}?" for probe in case["test"])])
        found = at_test(
            design,
            {"m": Subsampling(eta=case["eta"], beta=case["beta"], saliences=case["alpha"])},
            runs=runs,
        )
        for probe, expected in case["test"].items():
            error = expected["sd_run"] * (1 / runs + 1 / 40_000) ** 0.5
            assert found[probe] == pytest.approx(expected["mean"], abs=4 * error + 1e-6), (
                case["design"],
                probe,
            )


def test_arbitration_mixes_summation_with_none():
    design = "AXY(10)/BXY(10)/CXY-/DXY- | ABX?"
    none, some, everyone = (
        at_test(design, f"arbitration:full_share={share}", runs=2000).item()
        for share in (0, 0.25, 1)
    )
    assert everyone == pytest.approx(20, abs=1e-3) and 9 < none < 10
    assert some == pytest.approx(0.75 * none + 0.25 * everyone, abs=0.4)


def test_the_claims_that_hold_depend_on_the_reading_of_eta():
    failing = summation.check_claims().query("not holds")
    assert set(zip(failing.figure, failing.eta, strict=True)) == {("fig9", "30"), ("fig7c", "1/30")}


def test_the_grouping_preset_gives_its_predictions(cuelab, tmp_path):
    cuelab("predict", "grouping", "--models", "grouping", "--out", "out", "--runs", 2)
    abx = (
        pd.read_csv(tmp_path / "out/tables/test.csv")
        .query("compound == 'ABX'")
        .set_index("design")["mean"]
    )
    assert abx.round(2).to_dict() == {"Group intra": 8.38, "Group extra": 15.33, "Group extra2": 20}
    assert "Did you mean 'fig7a'" in cuelab("predict", "fig7aa", fails=True)


def test_the_notation():
    design = parse_design(" 10a+ / BA− / #A ; 5 C (0.5), 2C+(8) | AB?")
    assert design.phases == (
        (TrialType("A", 1, 10), TrialType("AB", 0, 30)),
        (TrialType("C", 0.5, 5), TrialType("C", 8, 2)),
    )
    assert design.probes == ((1, "A"), (2, "AB"))
    assert parse_design("A+/AB-").probes == ((1, "A"), (1, "AB"))


@pytest.mark.parametrize(
    "marked",
    [
        "30A+/^/B+",
        "30A+/30AB^",
        "30^+",
        "30A+ ^30B+",
        "30^AA+",
        "A+/^0B+",
        "A^(ten)",
        "A+|^",
        "^A?",
        "^",
        "^999999A+",
        "A+/#B^+",
        "A+/^$",
    ],
)
def test_a_malformed_design_is_pointed_at(marked):
    with pytest.raises(InputError) as raised:
        parse_design(marked.replace("^", ""))
    assert str(raised.value).splitlines()[-1] == "  " + " " * marked.index("^") + "^"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("pierce", "'pearce'"),
        ("pearce:eta=3", "'eta'"),
        ("subsampling:beta=2", "beta must"),
        ("rescorla_wagner:unique_cues=1:beta=1", "overshoots"),
    ],
)
def test_a_mistaken_model_is_named(model, message):
    with pytest.raises(InputError, match=message):
        summation.predict("ABCD+", model)
