"""Picture sets, shipped or a lab's own. Both are folders of one layout.

``CATEGORY/NOUN.png`` is a standard picture, and gives the text condition its word.
``CATEGORY/NOUN/ANY_NAME.png`` is one of several variants of that noun.
"""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

SHIPPED = Path(__file__).parent / "pictures"
SUFFIXES = (".png", ".jpg", ".jpeg")
OTHER_FORMATS = (".avif", ".bmp", ".gif", ".heic", ".jfif", ".tif", ".tiff", ".webp")


@dataclass(frozen=True)
class Category:
    """A category's pictures by noun, as paths within the set."""

    standard: dict[str, str]
    variants: dict[str, list[str]]

    @property
    def pictures(self) -> list[tuple[str, str]]:
        """Every picture after its noun, the standard ones first."""
        variants = [(noun, file) for noun, files in self.variants.items() for file in files]
        return [*self.standard.items(), *variants]


def read_picture_set(root: Path) -> dict[str, Category]:
    """List the set in an order that is the same on every system."""
    return {
        _name(folder.name): Category(
            standard={
                _name(file.stem): file.relative_to(root).as_posix() for file in _pictures(folder)
            },
            variants={
                _name(noun.name): [file.relative_to(root).as_posix() for file in _pictures(noun)]
                for noun in _entries(folder)
                if noun.is_dir()
            },
        )
        for folder in _entries(root)
        if folder.is_dir()
    }


def unread_pictures(root: Path, category: Category) -> list[str]:
    """List the pictures beside a category's own that are in another format or repeat a name."""
    read = {root / file for _, file in category.pictures}
    formats = {*SUFFIXES, *OTHER_FORMATS}
    folders = sorted({path.parent for path in read})
    found = [file for folder in folders for file in _entries(folder) if file not in read]
    return [file.relative_to(root).as_posix() for file in found if file.suffix.lower() in formats]


def nouns_under(root: Path) -> set[str]:
    """Return every name that a picture or a folder of variants has, at any depth."""
    pictures = [path for path in root.rglob("*") if path.suffix.lower() in SUFFIXES]
    return {_name(name) for path in pictures for name in (path.stem, path.parent.name)}


def open_picture(path: Path, side_px: int) -> Image.Image:
    """Return the picture upright, whole and centred on a white square."""
    with Image.open(path) as file:
        file.draft("RGB", (2 * side_px, 2 * side_px))
        picture = ImageOps.exif_transpose(file)
    if picture.mode == "I;16":
        picture = picture.point(lambda grey: grey / 257)  # Converting would clip it to white.
    picture = picture.convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    square = (side_px, side_px)
    return ImageOps.pad(on_white.convert("RGB"), square, Image.Resampling.LANCZOS, color="white")


def fault(path: Path) -> str | None:
    """Say why a picture cannot be shown, if it cannot."""
    try:
        with Image.open(path) as file:
            file.draft("RGB", (1, 1))
            file.load()
    except FileNotFoundError:
        return "is missing"
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        return f"is not a readable JPEG or PNG picture ({error})"
    return None


def _name(text: str) -> str:
    # macOS stores an accent apart from its letter, which would sort and draw differently.
    return unicodedata.normalize("NFC", text)


def _entries(folder: Path) -> list[Path]:
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted(visible, key=lambda entry: _name(entry.name))


def _pictures(folder: Path) -> list[Path]:
    return [file for file in _entries(folder) if file.suffix.lower() in SUFFIXES]
