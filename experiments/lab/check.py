"""Checking a study and a PC ahead of a lab day."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from conditions.counterbalancing import make_plan
from conditions.materials import Materials, load_materials
from conditions.plan import Stimulus
from conditions.protocol import SummationProtocol
from conditions.study import Study
from experiments.runtime import checks
from experiments.runtime.presenter import Presenter
from experiments.runtime.scenes import Device
from experiments.runtime.screens import RlwmScreens, screens_for


def check_files(study: Study) -> dict[str, Any]:
    """Check the roster, the data folder, and all that any participant could be shown."""
    findings: dict[str, Any] = {
        "roster": f"{len(study.roster)} IDs" if study.roster else "none",
        "exclusions": f"{len(study.exclusions)} listed",
    }
    for experiment in study.settings.experiments:
        materials = load_materials(study, experiment)
        _check_materials(study, materials)
        findings[experiment] = f"protocol {materials.setup.version}; texts and stimuli are sound"
    return findings | {"folder": f"writable, with {checks.check_folder(study.root):,} MB free"}


def check_pc(study: Study, open_device: Callable[[], Device]) -> dict[str, Any]:
    """Try the screen, and each key and the mouse that the study's experiments use."""
    protocols = [load_materials(study, name).setup.protocol for name in study.settings.experiments]
    with closing(open_device()) as device:
        return device.details | checks.check_equipment(Presenter(device), protocols)


def _check_materials(study: Study, materials: Materials) -> None:
    protocol = materials.setup.protocol
    for group in protocol.groups if isinstance(protocol, SummationProtocol) else [None]:
        screens = screens_for(make_plan(materials, "check", 1, group=group), study)
        checks.check_scenes(screens.every())
    if isinstance(screens, RlwmScreens):
        # One plan uses only some of the set, so preview each of the rest in the tightest layout.
        largest = max(screens.plan.blocks, key=lambda block: block.set_size)
        conditions = {block.condition for block in screens.plan.blocks}
        shown: list[tuple[str, str | None]] = []
        for category in materials.categories.values():
            shown += category.standard.items()
            shown += [(noun, None) for noun in category.standard if "text" in conditions]
            shown += [(noun, file) for noun, files in category.variants.items() for file in files]
        stimuli = [Stimulus(noun=noun, picture=file, correct_action=1) for noun, file in shown]
        blocks = (largest.model_copy(update={"stimuli": (s,) * largest.set_size}) for s in stimuli)
        checks.check_scenes(map(screens.preview, blocks))
