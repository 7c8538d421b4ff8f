"""How often each classifier calls a true member, or a member of a new class, "unknown".

A fifth of the classes are kept from the fit, and the others' individuals are split in half. DATA
holds .npz files, as common.load_labelled describes. Without it, letters are classified.
"""

import warnings

import numpy as np
from common import Row, load_labelled, parser, report

from shapemetric import Shapes
from shapemetric.datasets import make_letters
from shapemetric.estimators.methods import default_methods, make_classifier
from shapemetric.metrics.default import default_metric

SETS = "wild_bee_wings", "shells3d", "apes", "olea"


def split(shapes: Shapes, most: int, seed: int) -> tuple[Shapes, Shapes, Shapes]:
    """Training shapes, new members of their classes, and strangers: at most ``most`` of each."""
    random, labels = np.random.default_rng(seed), np.asarray(shapes.labels)
    classes = random.permutation(np.unique(labels))
    strange = np.isin(labels, classes[: round(len(classes) / 5)])
    units = np.unique(shapes.metadata.get("individual", range(len(shapes))), return_inverse=True)[1]
    turns = random.permutation(units.max() + 1)[units]
    first_half = np.flatnonzero(~strange & (turns <= units.max() / 2))
    train = first_half[np.argsort(turns[first_half], kind="stable")[:most]]
    members = np.isin(labels, labels[train]) & ~np.isin(units, units[train])
    tested = (random.permutation(np.flatnonzero(rows))[:most] for rows in (members, strange))
    return shapes[train], shapes[next(tested)], shapes[next(tested)]


def unknown_shares(shapes: Shapes, most: int, seeds: int) -> Row:
    metric, row = default_metric(shapes), {}
    for method in default_methods(metric, shapes):
        found: list[list[bool]] = [[], []]
        for seed in range(seeds):
            train, *tests = split(shapes, most, seed)
            model = make_classifier(method, metric).fit(train)
            for answers, test in zip(found, tests, strict=True):
                if len(test):
                    answers += list(model.predict_table(test)["predicted"] == "unknown")
        row[method] = " / ".join(f"{100 * np.mean(answers):.1f}" for answers in found if answers)
    return row


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", default=SETS, help="names of the files in DATA")
    options.add_argument("--most", type=int, default=300, help="shapes to train on, and to test")
    options.add_argument("--seeds", type=int, default=5, help="how many splits")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    samples = {"letters": make_letters("BCDGOQ")}
    if arguments.data:
        samples = {name: load_labelled(arguments.data / f"{name}.npz") for name in arguments.sets}
    rows = [
        {"set": name, **unknown_shares(shapes, arguments.most, arguments.seeds)}
        for name, shapes in samples.items()
    ]
    report("typicality", {"Unknown, % of members / of strangers": rows}, arguments.output)


if __name__ == "__main__":
    main()
