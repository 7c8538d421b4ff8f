"""Cross-validated accuracy of the classifiers on curves, beside the baselines.

DATA holds .npz files, as common.load_labelled describes. An individual's shapes share a fold.
Without it, letters are classified.
"""

import warnings
from pathlib import Path
from unittest.mock import patch

from common import Row, load_labelled, parser, report

from shapemetric import ElasticMetric, Shapes
from shapemetric.datasets import make_letters
from shapemetric.estimators.evaluation import evaluate
from shapemetric.estimators.verdicts import BASELINES

SETS = "olea", "fibroblasts", "cancer_cells", "swedish_leaves"


def load(path: Path) -> Shapes:
    """Of stones that were photographed from two sides, only one view is taken."""
    shapes = load_labelled(path)
    return shapes[shapes.metadata["view"] == "VD"] if "view" in shapes.metadata else shapes


def accuracies(shapes: Shapes, seed: int) -> Row:
    metric = ElasticMetric(closed=shapes.kind == "outlines")
    runs = {
        "": {"methods": ["neighbors", "kernel"]},
        " with size": {"methods": ["kernel"], "use_size": True},
        " on the embedding": {"methods": ["kernel"], "space": "embedding"},
    }
    groups, row = shapes.metadata.get("individual"), {}
    distances = metric.pairwise(shapes)
    for title, options in runs.items():
        with patch.object(ElasticMetric, "pairwise", return_value=distances):  # once for all runs
            table = evaluate(metric, shapes, units=groups, random_state=seed, **options)
        for one in table.itertuples():
            name = one.method if one.method in BASELINES else one.method + title
            row[name] = f"{100 * one.accuracy:.1f} ± {100 * one.standard_error:.1f}"
    return row


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", default=SETS, help="names of the files in DATA")
    options.add_argument("--seed", type=int, default=0, help="of the folds")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    samples = {"letters": make_letters("BCDGOQ")}
    if arguments.data:
        samples = {name: load(arguments.data / f"{name}.npz") for name in arguments.sets}
    rows = [
        {"set": name, "shapes": len(shapes), **accuracies(shapes, arguments.seed)}
        for name, shapes in samples.items()
    ]
    report("classification", {"Accuracy in five folds, %": rows}, arguments.output)


if __name__ == "__main__":
    main()
