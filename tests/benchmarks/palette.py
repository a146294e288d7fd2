"""How far the pictures within each shipped set of variants differ in colour, before and after.

Colours are in CIELAB. A picture's hue is that of its mean colour.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import circstd

from stimuli.drawing import draw
from stimuli.items import Picture
from stimuli.palette import common_tint
from stimuli.pictures import SHIPPED, read_picture_set


def mean_colour(picture):
    image = draw(picture, 128)
    figure = np.asarray(image.convert("L")) < 250
    light, green_red, blue_yellow = (
        np.asarray(band)[figure] for band in image.convert("LAB").split()
    )
    return np.array([light.mean() * 100 / 255, green_red.mean() - 128, blue_yellow.mean() - 128])


def spreads():
    rows = []
    for category in read_picture_set(SHIPPED).values():
        for noun, files in category.variants.items():
            paths = tuple(SHIPPED / file for file in files)
            for when, tint in (("before", None), ("after", common_tint(paths))):
                colours = np.array([mean_colour(Picture(path, noun, 1, tint)) for path in paths])
                hue_sd = np.degrees(circstd(np.arctan2(colours[:, 2], colours[:, 1])))
                apart = np.mean([np.linalg.norm(a - b) for a, b in combinations(colours, 2)])
                rows.append({"set": noun, "when": when, "hue_sd": hue_sd, "delta_e": apart})
    return pd.DataFrame(rows).pivot_table(["hue_sd", "delta_e"], "set", "when", sort=False)


if __name__ == "__main__":
    table = spreads()
    print(table.round(1).to_string(), table.agg(["median", "max"]).round(1), sep="\n")
