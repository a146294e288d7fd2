"""Many stimuli on one labelled page, for a methods section."""

from collections.abc import Mapping, Sequence

from PIL import Image

from stimuli.drawing import draw
from stimuli.items import Item, Text

CELL_PX = 240
ROW_PX = 290
LABEL_PX = 300


def contact_sheet(rows: Mapping[str, Sequence[tuple[str, Item]]]) -> Image.Image:
    """Lay out titled rows of captioned items. An item of size 1 fills its cell."""
    columns = max(map(len, rows.values()))
    sheet = Image.new("RGBA", (LABEL_PX + columns * CELL_PX, len(rows) * ROW_PX), "white")

    def put(item: Item, x: float, y: float) -> None:
        image = draw(item, CELL_PX).convert("RGBA")
        sheet.alpha_composite(image, (int(x - image.width / 2), int(y - image.height / 2)))

    for row, (title, cells) in enumerate(rows.items()):
        middle = row * ROW_PX + CELL_PX / 2
        put(Text(title, 0.14), LABEL_PX / 2, middle)
        for column, (caption, item) in enumerate(cells):
            x = LABEL_PX + (column + 0.5) * CELL_PX
            put(item, x, middle)
            put(Text(caption, 0.1), x, middle + CELL_PX / 2 + 16)
    return sheet.convert("RGB")
