"""Contact sheets of a study's stimuli."""

from pathlib import Path

from conditions.materials import Materials, load_materials, picture_root
from conditions.protocol import SummationProtocol
from conditions.study import Study
from stimuli.compounds import ROTATIONS
from stimuli.contact_sheet import contact_sheet
from stimuli.items import Compound, Item, Picture

Rows = dict[str, list[tuple[str, Item]]]


def write_contact_sheets(study: Study, out: Path) -> list[Path]:
    """Draw each experiment's pictures or compounds on a page, and return the files."""
    out.mkdir(parents=True, exist_ok=True)
    paths = [out / f"{experiment}.png" for experiment in study.settings.experiments]
    for path in paths:
        contact_sheet(_rows(study, load_materials(study, path.stem))).save(path, dpi=(300, 300))
    return paths


def _rows(study: Study, materials: Materials) -> Rows:
    protocol, rows = materials.setup.protocol, Rows()
    if isinstance(protocol, SummationProtocol):
        for name, group in protocol.groups.items():
            shown = dict.fromkeys(
                row.compound for row in materials.setup.design if row.group == name
            )
            for rotation in ROTATIONS:
                rows[f"{name}\n{rotation}°"] = [
                    (cues, Compound(cues, group.shades_of(cues), rotation, 1)) for cues in shown
                ]
        return rows
    root = picture_root(study, protocol)
    for name, category in materials.categories.items():
        variants = [(noun, file) for noun, files in category.variants.items() for file in files]
        rows[name] = [
            (materials.setup.texts.word(noun), Picture(root / file, noun, 0.9))
            for noun, file in [*category.standard.items(), *variants]
        ]
    return rows
