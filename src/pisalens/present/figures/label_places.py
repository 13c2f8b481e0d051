"""Places for names beside points, so that they cover neither one another nor the points."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pisalens.design.pooling import Floats

LETTER_WIDTH, LINE_HEIGHT, POINT_RADIUS = 5.4, 11, 4
"""In pixels, for type of 10 pixels."""
TOUCHING = 10
"""A name within this many pixels of a point is read as that point's."""
GAPS = (2, 10, 20, 32)
ANGLES = np.radians([0, 180, 90, 270, 35, 145, 325, 215, 65, 115, 295, 245])


def label_places(points: Floats, texts: Sequence[str], size: tuple[float, float]) -> Floats:
    """Give the centre of each text. Points and places are in pixels, within a frame of `size`."""
    halves = _half_sizes(texts)
    directions = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    to_edge = directions / np.abs(directions).max(axis=1, keepdims=True)
    # Boxes, by their centres and half sizes: first the points, then the texts, as yet without size.
    centres = np.vstack([points, points])
    extents = np.vstack([np.full(points.shape, POINT_RADIUS), np.zeros(points.shape)])
    for _ in range(4):  # Each text moves again once it knows where the later ones went.
        for number, (point, half) in enumerate(zip(points, halves, strict=True)):
            own = len(points) + number
            extents[own] = 0
            tried = np.vstack(
                [point + to_edge * half + directions * (POINT_RADIUS + gap) for gap in GAPS]
            )
            overlap = (half + extents - np.abs(tried[:, None] - centres)).clip(0, 2 * extents)
            outside = np.maximum(half - tried, tried + half - size).clip(min=0).sum(axis=1)
            cost = overlap.prod(axis=-1).sum(axis=1) + LINE_HEIGHT * outside
            cost += LINE_HEIGHT * _mislead(points, number, tried, half)
            # Of equally good places, the earlier is nearer and easier to read.
            best = np.argmin(cost + 0.05 * np.arange(len(tried)))
            centres[own], extents[own] = tried[best], half
    return centres[len(points) :]


def are_legible(points: Floats, texts: Sequence[str], places: Floats) -> NDArray[np.bool_]:
    """Choose the texts to show where a crowd leaves no free place for all. Short ones go first."""
    halves, shown = _half_sizes(texts), np.zeros(len(texts), bool)
    for number in np.argsort(halves[:, 0], kind="stable"):
        place, half = places[number], halves[number]
        on_text = (np.abs(places - place) < half + halves - 1).all(axis=1) & shown
        on_point = (np.abs(points - place) < half + 1).all(axis=1)
        misleads = _mislead(points, number, place[None], half)
        shown[number] = not (on_text.any() or on_point.any() or misleads.any())
    return shown


def _mislead(points: Floats, own: int, places: Floats, half: Floats) -> NDArray[np.bool_]:
    """Tell at which places a text touches another point, and is nearer to it than to its own."""
    distances = np.linalg.norm((np.abs(places[:, None] - points) - half).clip(min=0), axis=-1)
    nearest = distances.min(axis=1)
    return np.asarray((nearest <= TOUCHING) & (distances[:, own] > nearest + 1))


def anchors(points: Floats, texts: Sequence[str], places: Floats) -> Floats:
    """Give the spot of each text that is nearest to its point, where a line to it should end."""
    halves = _half_sizes(texts)
    return np.asarray(points.clip(places - halves, places + halves))


def _half_sizes(texts: Sequence[str]) -> Floats:
    return np.array([[LETTER_WIDTH * len(text) / 2, LINE_HEIGHT / 2] for text in texts])
