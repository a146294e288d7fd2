import math
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from stimuli.compounds import BRANCHES, DISC_RADIUS, EXTENT, ROTATIONS, bonds, positions
from stimuli.drawing import draw
from stimuli.items import Compound


def discs(cues, rotation=0):
    return np.array([end for _, _, end in bonds(cues, rotation)])


def test_any_three_cues_make_25_discs_that_touch_no_other_disc_or_bond():
    for cues in permutations(BRANCHES, 3):
        points = np.vstack([[0, 0], discs(cues)])
        assert len(points) == 25
        assert pdist(points).min() > 3 * DISC_RADIUS
        middles = [np.add(inner, outer) / 2 for _, inner, outer in bonds(cues, 0)]
        assert cdist(middles, points).min() > 1.5 * DISC_RADIUS
        assert np.hypot(*points.T).max() + DISC_RADIUS < EXTENT


def test_branches_are_equally_complex_and_of_like_extent():
    forks = {
        sum(n == 2 for n in Counter(parent for parent, _ in b).values()) for b in BRANCHES.values()
    }
    extents = [np.hypot(*discs(cue).T).max() for cue in BRANCHES]
    assert forks == {2}
    assert max(extents) / min(extents) < 1.07


def test_no_branch_is_a_copy_or_mirror_image_of_another():
    for one, other in combinations(BRANCHES, 2):
        for mirror in (1, -1):
            distances = cdist(discs(one), discs(other) * [mirror, 1])
            assert distances[linear_sum_assignment(distances)].mean() > 0.5


@pytest.mark.parametrize("rotation", ROTATIONS)
def test_positions_name_the_branches_clockwise_from_the_top(rotation):
    roots = [(cue, end) for cue, start, end in bonds("ABX", rotation) if start == (0, 0)]
    roots.sort(key=lambda root: round(math.degrees(math.atan2(*root[1]))) % 360)
    assert positions("ABX", rotation) == "".join(cue for cue, _ in roots)


@pytest.mark.parametrize("screen_px", [400, 1200])
def test_the_drawing_shows_25_smooth_discs_in_their_shades(screen_px):
    image = np.array(
        draw(Compound("ABX", ("black", "grey", "light"), 120, 0.6), screen_px).convert("L")
    )
    radius = DISC_RADIUS / EXTENT * len(image) / 2
    cores, count = ndimage.label(ndimage.distance_transform_edt(image < 250) > 0.85 * radius)
    centres = ndimage.center_of_mass(cores > 0, cores, range(1, count + 1))
    assert Counter(int(image[round(y), round(x)]) for y, x in centres) == {0: 9, 128: 8, 220: 8}
    assert len(np.unique(image)) > 20
