"""Items as images, made at the screen's own resolution so that nothing is stretched."""

import math

from PIL import Image, ImageDraw

from stimuli import compounds, lettering
from stimuli.items import Box, Compound, Item, Picture, Text, Ticks
from stimuli.pictures import open_picture

OVERSAMPLING = 4
CLEAR = (255, 255, 255, 0)


def draw(item: Item, screen_px: int) -> Image.Image:
    """Draw an item for a screen that is ``screen_px`` high."""
    match item:
        case Text():
            return _text(item, screen_px)
        case Picture():
            return open_picture(item.path, _even(item.size * screen_px))
        case Compound():
            return _compound(item, _even(item.size * screen_px))
        case Box():
            size = (_even(item.width * screen_px), _even(item.height * screen_px))
            return Image.new("RGB", size, item.colour)
        case Ticks():
            return _ticks(item, screen_px)


def _even(length_px: float) -> int:
    # An image with even sides can be centred on a pixel corner, where it is not blurred.
    return max(2, 2 * math.ceil(length_px / 2))


def _text(text: Text, screen_px: int) -> Image.Image:
    font = lettering.font(text.font, text.size * screen_px)
    lines = lettering.lines(text)
    line_px = font.size * lettering.LINE_SPACING
    width_px = max(map(font.getlength, lines)) + font.size / 2
    image = Image.new("RGBA", (_even(width_px), _even(line_px * len(lines))), CLEAR)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        pen.text((image.width / 2, (row + 0.5) * line_px), line, text.colour, font, anchor="mm")
    return image


def _compound(compound: Compound, side_px: int) -> Image.Image:
    image = Image.new("RGB", (side_px * OVERSAMPLING,) * 2, "white")
    pen = ImageDraw.Draw(image)
    centre = image.width / 2
    unit = centre / compounds.EXTENT
    stroke = round(compounds.BOND_WIDTH * unit)

    def place(point: compounds.Point) -> compounds.Point:
        return centre + point[0] * unit, centre - point[1] * unit

    bonds = compounds.bonds(compound.cues, compound.rotation)
    for _, inner, outer in bonds:
        pen.line([place(inner), place(outer)], "black", stroke)
    shades = dict(zip(compound.cues, compound.shades, strict=True))
    for shade, point in [("black", (0.0, 0.0)), *((shades[cue], end) for cue, _, end in bonds)]:
        fill = compounds.SHADES[shade]
        outline = "black" if shade == "light" else fill
        pen.circle(place(point), compounds.DISC_RADIUS * unit, fill, outline, stroke * 2 // 3)
    return image.reduce(OVERSAMPLING)


def _ticks(ticks: Ticks, screen_px: int) -> Image.Image:
    stroke = _even(screen_px / 600)
    width, height = _even(ticks.width * screen_px), _even(ticks.height * screen_px)
    image = Image.new("RGB", (width + stroke, height), "white")
    image.paste("black", (0, (height - stroke) // 2, image.width, (height + stroke) // 2))
    for tick in range(ticks.count):
        x = round(tick * width / (ticks.count - 1))
        inset = height // 4 if tick % 5 else 0
        image.paste("black", (x, inset, x + stroke, height - inset))
    return image
