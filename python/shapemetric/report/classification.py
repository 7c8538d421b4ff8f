"""The section on cross-validated classification."""

import numpy as np

from shapemetric.estimators.evaluation import Evaluation, evaluate
from shapemetric.report.markup import Html, table, tag
from shapemetric.report.sections import counted
from shapemetric.report.study import SEED, Study

FOLDS = 5
# Nearest neighbours take time that grows with the square of the sample.
_MOST_LANDMARK_SETS, _MOST_CURVES = 5000, 1500
_MOST_IN_MATRIX = 30
_METHODS = {
    "neighbors": "Nearest neighbour",
    "mean": "Nearest class mean",
    "cva": "Canonical variates",
    "learned": "Nearest neighbour, learned metric",
    "whitening": "Nearest neighbour, whitened metric",
}


def classification(study: Study) -> list[Html]:
    usable = [members for name, members in study.classes.items() if name]
    if study.shapes.labels is None:
        text = (
            "The shapes have no labels. Put each class in a subfolder, or give --labels, "
            "--label-table or --label-pattern."
        )
        return [tag("p", text)]
    if len(usable) < 2:
        return [tag("p", "Classification takes at least two classes.")]

    eligible = np.sort(np.concatenate(usable))
    most = _MOST_LANDMARK_SETS if study.landmarks else _MOST_CURVES
    chosen = np.sort(np.random.default_rng(SEED).permutation(eligible)[:most])
    try:
        results = evaluate(
            study.shapes[chosen],
            study.labels[chosen],
            study.metric,
            groups=None if study.individuals is None else np.asarray(study.individuals)[chosen],
            folds=FOLDS,
            random_state=SEED,
            n_jobs=study.n_jobs,
            progress=study.progress,
        )
    except ValueError as error:
        return [tag("p", f"These shapes cannot be cross-validated: {error}.")]

    sizes = results[0].confusion.sum(axis=1)
    text = (
        f"{counted(int(sizes.sum()), 'shape')} in {counted(len(sizes), 'class')}, each classified "
        "by methods that were fitted without it. Naming the largest class every time would score "
        f"{sizes.max() / sizes.sum():.1%}. Balanced accuracy gives each class the same weight."
    )
    if left_out := len(study.shapes) - len(eligible):
        text += f" Left out, for having no label: {counted(left_out, 'shape')}."
    if len(chosen) < len(eligible):
        text += f" These are a random part of {len(eligible):,}; shapemetric evaluate takes all."
    if study.individuals is None:
        text += " If an individual has several shapes, these figures flatter: use --groups."
    best = max(results, key=lambda result: result.accuracy)
    return [
        tag("p", text),
        table(
            ["Method", "Accuracy", "Balanced accuracy"],
            (
                [_METHODS[r.method], f"{r.accuracy:.1%}", f"{r.balanced_accuracy:.1%}"]
                for r in results
            ),
        ),
        tag("h3", f"Confusion of the best method: {_METHODS[best.method].lower()}"),
        _matrix(best) if len(sizes) <= _MOST_IN_MATRIX else _commonest_mistakes(best),
    ]


def _matrix(result: Evaluation) -> Html:
    def cell(count: int, total: int) -> Html:
        return tag("td", count or "", style=f"background:rgba(86,180,233,{count / total:.2f})")

    rows = (
        [name, *(cell(count, max(row.sum(), 1)) for count in row)]
        for name, row in zip(result.classes, result.confusion, strict=True)
    )
    return table(["True class (rows) and predicted", *result.classes], rows, "confusion")


def _commonest_mistakes(result: Evaluation) -> Html:
    mistakes = [(i, j) for i, j in np.argwhere(result.confusion) if i != j]
    mistakes.sort(key=lambda pair: -result.confusion[pair])
    rows = (
        [result.classes[i], result.classes[j], result.confusion[i, j]]
        for i, j in mistakes[:_MOST_IN_MATRIX]
    )
    return table(["Commonest mistakes: true class", "Predicted", "Shapes"], rows)
