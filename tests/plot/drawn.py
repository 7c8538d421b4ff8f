"""Reading back what a picture holds."""

import numpy as np
from matplotlib.collections import LineCollection, PathCollection


def strokes(ax):
    return [c for c in ax.collections if isinstance(c, LineCollection)]


def paths(collection):
    return [path.vertices for path in collection.get_paths()]


def markers(ax):
    return [np.asarray(c.get_offsets()) for c in ax.collections if isinstance(c, PathCollection)]


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def centred(points):
    return points - points.mean(axis=0)
