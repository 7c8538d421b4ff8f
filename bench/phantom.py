"""Table 1 of Fan, Houle and Mio on the phantom, with their figures 2 and 3."""

import common
import matplotlib.pyplot as plt
import numpy as np

from shapemetric import ProcrustesMetric, ProcrustesMetricLearner, ShapeClassifier, ShapeCVA, plot
from shapemetric.datasets import make_phantom

SEEDS = 20
# Training shapes per class: the paper's accuracy for Procrustes and for its learned metric.
PAPER = {15: "92.1 / 96.6", 25: "92.6 / 97.7", 35: "94.2 / 98.7", 45: "97.0 / 99.3"}


def row(size):
    models = {
        "Procrustes": ShapeClassifier(ProcrustesMetric()),
        "learned": ShapeClassifier(ProcrustesMetricLearner()),
        "whitening": ShapeClassifier(ProcrustesMetricLearner(method="whitening")),
        "CVA": ShapeCVA(ProcrustesMetric()),
    }
    scores, second_is_least = [], 0
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        train, test = make_phantom(size, random_state=rng), make_phantom(500, random_state=rng)
        scores.append([model.fit(train).score(test) for model in models.values()])
        second_is_least += models["learned"].learner_.importance_.argmin() == 1
    accuracy = dict(zip(models, (100 * np.mean(scores, axis=0)).round(1), strict=True))
    least = f"{second_is_least} of {SEEDS}"
    return {"T": size, "paper": PAPER[size], **accuracy, "landmark 2 weighted least": least}


def draw(path):
    shapes = make_phantom(100, random_state=1)
    learner = ProcrustesMetricLearner().fit(make_phantom(15, random_state=0))
    figure, axes = plt.subplots(1, 3, figsize=(14, 4.5), layout="constrained")
    plot.landmarks(shapes, shapes.labels, ax=axes[0])
    plot.transformed_landmark(learner, shapes, shapes.labels, ax=axes[1])
    plot.importance(learner, ax=axes[2])
    figure.savefig(path, dpi=100)


def main():
    arguments = common.parser(__doc__).parse_args()
    common.report("phantom", {"Accuracy, %": [row(size) for size in PAPER]}, arguments.output)
    draw(arguments.output / "phantom.png")


if __name__ == "__main__":
    main()
