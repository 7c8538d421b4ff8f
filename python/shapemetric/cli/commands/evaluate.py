"""``shapemetric evaluate``: compare the classifiers by cross-validation."""

import argparse
import sys
from typing import TYPE_CHECKING

from shapemetric.cli.labelled import (
    METHODS,
    METHODS_HELP,
    add_labelled_options,
    groups_from,
    read_labelled,
)
from shapemetric.cli.options import Subparsers, show_progress
from shapemetric.cli.output import write_csv

if TYPE_CHECKING:
    from shapemetric.estimators.evaluation import Evaluation


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="cross-validate each way to classify labelled shapes",
        description="Print each method's cross-validated accuracy and confusion matrix: a row for "
        "each true class, counting how its shapes were classified. Two baselines stand beside the "
        "methods: the largest class, and the ordinary measurements alone.",
    )
    parser.add_argument("-o", "--output", metavar="CSV", help="default: standard output")
    parser.add_argument(
        "--method",
        action="append",
        choices=METHODS,
        help=f"{METHODS_HELP} (repeat it for several; default: all that apply, and rows for the "
        "baselines)",
    )
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--groups",
        metavar="COLUMN",
        help="keep shapes that share this value, such as an individual's, in one fold",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the folds (0)")
    add_labelled_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.evaluation import best_of, evaluate

    shapes, metric = read_labelled(arguments)
    results = evaluate(
        shapes,
        shapes.labels,
        metric,
        methods=arguments.method,
        groups=groups_from(arguments, shapes),
        folds=arguments.folds,
        random_state=arguments.seed,
        n_neighbors=arguments.neighbors,
        regularization=arguments.regularization,
        use_size=arguments.use_size,
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    best, classes = best_of(results), results[0].classes.tolist()
    header = ["method", "accuracy", "balanced_accuracy", "class", *(f"as {c}" for c in classes)]
    rows = []
    for one in results:
        if not (one.is_baseline and arguments.method):
            scores = one.method, round(one.accuracy, 4), round(one.balanced_accuracy, 4)
            judgement = round(one.standard_error, 4), _verdict(one, best)
            counts = zip(classes, one.confusion.tolist(), strict=True)
            rows += [[*scores, name, *row, *judgement] for name, row in counts]
    write_csv([*header, "standard_error", "verdict"], rows, arguments.output)
    print(f"shapemetric: {_summary(results, best)}", file=sys.stderr)


def _verdict(result: "Evaluation", best: "Evaluation | None") -> str:
    if result.is_baseline:
        return "baseline"
    if result is best:
        return "best"
    return "beats the baselines" if result.beats_baselines else "does not beat the baselines"


def _summary(results: list["Evaluation"], best: "Evaluation | None") -> str:
    def figure(result: "Evaluation") -> str:
        return f"{result.method} {result.accuracy:.1%} +/- {result.standard_error:.1%}"

    baselines = " and ".join(figure(one) for one in results if one.is_baseline)
    if best is None:
        return f"no method beats the baselines, {baselines}, by more than sampling error"
    return f"the best is {figure(best)}; the baselines are {baselines}"
