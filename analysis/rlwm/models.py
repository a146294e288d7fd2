"""The model table. A model says what fills each of the kernel's terms in each kind of block."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from analysis.modelling.fitting import Parameter
from analysis.rlwm.kernel import SLOTS
from conditions.errors import InputError, unknown
from conditions.rlwm.columns import CONDITIONS

Fill = float | str | Callable[[str, int], float | str]
"""A constant; a parameter name, in which ``{condition}`` and ``{set_size}`` are filled in; or a
function from a block's condition and set size to either."""

_RATE = Parameter(0, 1, starts=((0.002, 1), (0.002, 0.1)), log_starts=True, offset=0.001)
_SHARE = Parameter(0, 1, starts=((0, 1),))

RANGES: dict[str, Parameter] = {
    **dict.fromkeys(SLOTS, _SHARE),
    **dict.fromkeys(("zeta_rl", "zeta_wm"), replace(_SHARE, many_peaks=True)),
    "decay": Parameter(0, 1, starts=((0, 1), (0, 0.3)), many_peaks=True),
    "alpha": _RATE,
    "alpha_neg": _RATE,
    "perseveration": Parameter(-1, 1, starts=((-0.01, 0.01),), factor=30),
    "epsilon": Parameter(0, 1, starts=((0.01, 0.21),), offset=0.02),
    "interaction": Parameter(0, 10, starts=((0, 1.5),)),
    "beta_test": Parameter(0.001, 150, starts=((5, 100),), log_starts=True, offset=1),
}
"""The bounds, starting ranges and search scale of whatever parameter fills a term."""


@dataclass(frozen=True)
class Model:
    name: str
    fills: Mapping[str, Fill]

    def vary(self, name: str, **fills: Fill) -> "Model":
        """Return a new model with some terms filled differently.

        Examples
        --------
        >>> lapse = MODELS["rlwm"].vary("lapse_by_condition", epsilon="epsilon_{condition}")
        """
        for term in fills:
            if term not in SLOTS:
                raise unknown("term", term, SLOTS)
        return Model(name, {**self.fills, **fills})

    def fill(self, term: str, condition: str, set_size: int) -> float | str:
        fill = self.fills[term]
        value = fill(condition, set_size) if callable(fill) else fill
        return (
            value.format(condition=condition, set_size=set_size)
            if isinstance(value, str)
            else value
        )

    @property
    def test_phase(self) -> bool:
        return self.fills["beta_test"] != 0

    @property
    def interaction(self) -> bool:
        return self.fills["interaction"] != 0


def _beyond_standard(name: str) -> Fill:
    return lambda condition, _: 0 if condition == "standard" else f"{name}_{condition}"


def _weight(_: str, set_size: int) -> str:
    return "omega_{set_size}" if set_size <= 3 else "omega_{set_size}_{condition}"


def _by_condition(*terms: str) -> dict[str, Fill]:
    names = {"omega": "omega_{set_size}", "zeta_rl": "zeta"}
    return {term: names.get(term, term) + "_{condition}" for term in terms}


RLWM = Model("rlwm", dict.fromkeys(SLOTS, 0)).vary(
    "rlwm",
    alpha="alpha",
    decay="decay",
    omega="omega_{set_size}",
    perseveration="perseveration",
    epsilon="epsilon",
    tau=1,
    wm_on_error=1,
)

MAIN = (
    RLWM.vary("rl_learning_rate", **_by_condition("alpha")),
    RLWM.vary("rl_credit_assignment", eta=_beyond_standard("eta")),
    RLWM.vary("rl_decision_confusion", zeta_rl=_beyond_standard("zeta")),
    RLWM.vary("wm_decay", **_by_condition("decay")),
    RLWM.vary("wm_decision_confusion", zeta_wm=_beyond_standard("zeta")),
    RLWM.vary("rlwm_weight", omega=_weight),
)
"""The paper's six models."""

MODELS = {
    model.name: model
    for model in (
        *MAIN,
        RLWM,
        RLWM.vary("rl_only", omega=0, decay=0),
        RLWM.vary("wm_only", omega=1, alpha=0),
        RLWM.vary("rl_learning_rate_wm_decay", **_by_condition("alpha", "decay")),
        RLWM.vary(
            "superfree",
            **_by_condition("alpha", "decay", "zeta_rl", "omega", "perseveration", "epsilon"),
        ),
    )
}

OPTIONS: dict[str, Mapping[str, Fill]] = {
    "interaction": {"interaction": 1},
    "alpha_neg": {"alpha_neg": "alpha_neg"},
    "tau": {"tau": "tau"},
    "no_perseveration": {"perseveration": 0},
    "wm_reward_only": {"wm_on_error": 0},
    **{
        f"{term}_by_condition": _by_condition(term)
        for term in (
            "interaction",
            "alpha",
            "alpha_neg",
            "decay",
            "omega",
            "perseveration",
            "epsilon",
        )
    },
}
"""What may follow a model's name after a plus sign."""


def get_model(model: str | Model, *, test_phase: bool = False, interaction: bool = False) -> Model:
    """Look up a name such as ``wm_decay`` or ``rlwm+alpha_neg+tau``, and apply the two switches."""
    if isinstance(model, str):
        base, *options = parts = [part.strip().lower() for part in model.split("+")]
        if base not in MODELS:
            raise unknown("model", base, MODELS)
        model = replace(MODELS[base], name="+".join(parts))
        for option in options:
            if option not in OPTIONS:
                raise unknown("model option", option, OPTIONS)
            model = model.vary(model.name, **OPTIONS[option])
    if len({model.fill("tau", c, n) for c in CONDITIONS for n in (2, 6)}) > 1:
        raise InputError(
            f"{model.name}: tau cannot differ by block, as the trace runs on into the test."
        )
    if isinstance(model.fill("wm_on_error", "standard", 6), str):
        raise InputError(f"{model.name}: wm_on_error is a switch, so it must be 0 or 1.")
    if interaction and not model.interaction:
        model = model.vary(model.name, **OPTIONS["interaction"])
    if test_phase and not model.test_phase:
        model = model.vary(model.name, beta_test="beta_test")
    return model


def split_condition(parameter: str) -> tuple[str, str]:
    """Split ``alpha_text`` into ``alpha`` and ``text``. The condition may be empty."""
    found = re.fullmatch(rf"(.+)_({'|'.join(CONDITIONS)})", parameter)
    return (found[1], found[2]) if found else (parameter, "")
