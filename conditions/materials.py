"""An experiment's protocol, texts, design and pictures, read and checked against each other."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from conditions.design_table import read_design
from conditions.errors import InputError
from conditions.plan import Setup, digest
from conditions.protocol import EXPERIMENTS, RlwmProtocol, SummationProtocol, experiment_name
from conditions.settings import read_settings
from conditions.study import Study
from conditions.tables import table_file
from conditions.texts import Texts
from stimuli.pictures import SHIPPED, Category, read_picture_set


@dataclass(frozen=True)
class Materials:
    setup: Setup
    categories: dict[str, Category] = field(default_factory=dict)


def load_materials(study: Study, experiment: str) -> Materials:
    """Read what the study will show in an experiment, or raise `InputError`."""
    experiment = experiment_name(experiment)
    path = study.file(f"protocols/{experiment}.yaml")
    protocol = read_settings(path, EXPERIMENTS[experiment])
    setup = Setup(
        experiment=experiment,
        seed=study.settings.seed,
        protocol=protocol,
        texts=read_settings(study.file(protocol.texts), Texts),
    )
    if isinstance(protocol, SummationProtocol):
        named = study.file(protocol.design)
        design = read_design(table_file(named.parent, named.stem) or named, protocol)
        return Materials(setup.model_copy(update={"design": design}))
    root = picture_root(study, protocol)
    categories = _categories(path, protocol, root)
    contents = {
        name: [hashlib.sha256((root / file).read_bytes()).hexdigest() for file in files(category)]
        for name, category in categories.items()
    }
    return Materials(setup.model_copy(update={"pictures_digest": digest(contents)}), categories)


def picture_root(study: Study, protocol: RlwmProtocol) -> Path:
    return study.path(protocol.pictures) if protocol.pictures else SHIPPED


def files(category: Category) -> list[str]:
    """List a category's pictures, the standard ones first."""
    variants = [file for group in category.variants.values() for file in group]
    return [*category.standard.values(), *variants]


def _categories(path: Path, protocol: RlwmProtocol, root: Path) -> dict[str, Category]:
    if not root.is_dir():
        raise InputError(f"{path}: cannot find the picture folder {root}.")
    found = {name.lower(): category for name, category in read_picture_set(root).items()}
    if missing := [name for name in protocol.categories or () if name not in found]:
        raise InputError(
            f"{path}: {root} has no folder for the categories {', '.join(missing)}. "
            "Change the protocol's categories, or remove that list to use every folder."
        )
    chosen = {name: found[name] for name in protocol.categories or found}
    learning = protocol.learning
    if len(chosen) < learning.n_blocks:
        raise InputError(
            f"{path}: {learning.n_blocks} blocks need as many categories, and there are only "
            f"{len(chosen)}. Add categories, or lower the number of blocks."
        )
    cells = learning.cells
    if learning.practice_blocks or learning.closing_blocks:
        cells.append((learning.filler_set_size, learning.filler_condition))
    for name, category in chosen.items():
        for set_size, condition in sorted(cells, reverse=True):
            if condition == "variants":
                n_pictures = max(map(len, category.variants.values()), default=0)
                where = "in any one subfolder"
            else:
                n_pictures, where = len(category.standard), "with different names"
            if n_pictures < set_size:
                raise InputError(
                    f"{root / name} has {n_pictures} JPEG or PNG pictures {where}, and "
                    f"{condition} blocks of set size {set_size} need {set_size}."
                )
    return chosen
