"""Rebuild ``pictures/`` from ``catalogue.csv``: ``python -m stimuli.build_pictures``.

Needs npm, a network and the ``dev`` extra.
"""

import csv
import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import resvg_py
from PIL import Image, ImageOps

from stimuli.pictures import SHIPPED

RENDER_PX = 1024
PICTURE_PX = 448
FILL = 0.9


@cache
def icon_set(package: str, version: str) -> dict[str, Any]:
    """Fetch one Iconify package and return its ``icons.json``."""
    with tempfile.TemporaryDirectory() as folder:
        npm = shutil.which("npm") or "npm"
        subprocess.run([npm, "pack", "--silent", f"{package}@{version}"], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            archive.extract("package/icons.json", folder, filter="data")
        return json.loads(Path(folder, "package", "icons.json").read_bytes())


def render(icons: dict[str, Any], name: str) -> Image.Image:
    """Draw one icon, trimmed and centred on white so that all pictures are equally large."""
    icon = {"left": 0, "top": 0, "width": 16, "height": 16, **icons, **icons["icons"][name]}
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        'viewBox="{left} {top} {width} {height}">{body}</svg>'
    ).format_map(icon)
    png = resvg_py.svg_to_bytes(svg_string=svg, width=RENDER_PX)
    drawing = Image.open(io.BytesIO(bytes(png))).convert("RGBA")
    side = round(PICTURE_PX * FILL)
    drawing = ImageOps.contain(
        drawing.crop(drawing.getbbox()), (side, side), Image.Resampling.LANCZOS
    )
    page = Image.new("RGB", (PICTURE_PX, PICTURE_PX), "white")
    corner = ((PICTURE_PX - drawing.width) // 2, (PICTURE_PX - drawing.height) // 2)
    page.paste(drawing, corner, drawing)
    return page.quantize(256)


def main() -> None:
    with (SHIPPED.parent / "catalogue.csv").open(encoding="utf-8", newline="") as catalogue:
        for row in csv.DictReader(catalogue):
            artist = row["source_package"].rpartition("/")[2]
            name = row["noun"] if row["use"] == "standard" else f"{row['noun']}/{artist}"
            path = SHIPPED / row["category"] / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            icons = icon_set(row["source_package"], row["source_version"])
            render(icons, row["icon_name"]).save(path, optimize=True)


if __name__ == "__main__":
    main()
