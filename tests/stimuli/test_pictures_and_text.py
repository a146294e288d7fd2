import csv

import numpy as np
import pytest
from PIL import Image

from stimuli import lettering, pictures
from stimuli.items import Text


def test_the_shipped_set_is_the_catalogue_and_every_artist_is_credited():
    with (pictures.SHIPPED.parent / "catalogue.csv").open(encoding="utf-8") as file:
        catalogue = list(csv.DictReader(file))
    shipped = pictures.read_picture_set(pictures.SHIPPED)
    assert {(name, noun) for name, category in shipped.items() for noun in category.standard} == {
        (row["category"], row["noun"]) for row in catalogue if row["use"] == "standard"
    }
    assert all([len(files) for files in c.variants.values()] == [6, 6] for c in shipped.values())
    credits = (pictures.SHIPPED.parent / "CREDITS.md").read_text(encoding="utf-8")
    assert all(row["source_package"].split("/")[1] in credits for row in catalogue)


def test_a_photograph_is_turned_upright_and_never_stretched(tmp_path):
    photograph, exif = Image.new("RGB", (400, 200), "blue"), Image.Exif()
    photograph.paste("red", (0, 0, 200, 200))
    exif[0x0112] = 6  # Turn it clockwise: the left half goes on top.
    photograph.save(tmp_path / "a.jpg", exif=exif)
    shown = pictures.open_picture(tmp_path / "a.jpg", 100)
    assert np.allclose(
        [shown.getpixel(p) for p in [(50, 10), (50, 90), (5, 50)]],
        [(255, 0, 0), (0, 0, 255), (255,) * 3],
        atol=5,
    )


@pytest.mark.parametrize(
    ("mode", "colour", "grey"),
    [("RGBA", (0, 0, 0, 0), 255), ("LA", (0, 128), 127), ("I;16", 32896, 128)],
)
def test_transparent_and_16_bit_pictures_keep_their_look(tmp_path, mode, colour, grey):
    Image.new(mode, (10, 10), colour).save(tmp_path / "a.png")
    assert pictures.open_picture(tmp_path / "a.png", 20).getpixel((10, 10)) == (grey,) * 3


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("漢字", "cannot draw"),
        ("W" * 60, "too wide"),
        ("word " * 400, "lines"),
        ("Größe, çà, Ωμέγα, Привет", None),
    ],
)
def test_text_that_would_be_boxes_or_clipped_is_a_fault(text, fault):
    found = lettering.fault(Text(text, 0.04))
    assert fault in found if fault else found is None


def test_text_without_spaces_wraps_and_no_line_starts_with_a_stop():
    text = Text("正しいキーを押してください。" * 8, 0.035, width=0.4)
    lines = lettering.lines(text)
    assert len(lines) > 4 and "".join(lines) == text.text
    assert not any(line.startswith("。") for line in lines)
