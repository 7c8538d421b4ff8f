"""Models that remember their shapes' hand, y axis, sliding and sizes, with their answers.

The files beside this one were written by version 0.3.0, with
``python -m tests.saved.origins_in_3.make``, and are never rewritten.
"""

import json
import pickle
from pathlib import Path

import numpy as np

import shapemetric as sm
from tests.saved.added_in_2.make import FISH

FOLDER = Path(__file__).parent
SAVED = ["slid-kernel", "slid-index"]
Y_UP = FISH.with_points(FISH, sources={"pixel_height": np.ones(len(FISH))}, reading={})
#: Not slid, not quite the fitted shapes, and the last one ten times too large.
QUERIES = FISH.to_array()[:3] * [1.02, 1] * np.array([1, 1, 10])[:, None, None]


def answers(case, loaded, queries=QUERIES):
    if case == "slid-index":
        return np.hstack(loaded.search(queries, 2))
    return loaded.predict_table(queries)[["probability", "typicality"]].to_numpy()


def record():
    slid, plain = (
        sm.slide_landmarks(Y_UP, [[0, 1, 2]], criterion="procrustes"),
        sm.ProcrustesMetric(),
    )
    models = {
        "slid-kernel": sm.ShapeClassifier(plain, rule="kernel", use_size=True).fit(slid),
        "slid-index": sm.ShapeIndex(plain, n_references=4, random_state=0).fit(slid),
    }
    for case, model in models.items():
        model.save(FOLDER / f"{case}.v3")
    (FOLDER / "pickles.v3").write_bytes(pickle.dumps(models, 4))
    found = {case: answers(case, model).round(9).tolist() for case, model in models.items()}
    (FOLDER / "answers.json").write_text(json.dumps(found))


if __name__ == "__main__":
    record()
