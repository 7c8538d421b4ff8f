"""The section on cross-validated classification."""

import numpy as np

from shapemetric.estimators.evaluation import TITLES, Evaluation, best_of, evaluate
from shapemetric.report.markup import Html, table, tag
from shapemetric.report.study import SEED, Study, at_random
from shapemetric.support.wording import counted

FOLDS = 5
# The methods take time that grows faster than the sample.
_MOST_LANDMARK_SETS, _MOST_CURVES = 5000, 1500
# Up to this many curves are compared exactly and by every method, and more in the embedding.
_MOST_EXACT = 100
_MOST_IN_MATRIX = 30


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
    chosen = at_random(eligible, most)
    embedded = not study.landmarks and len(chosen) > _MOST_EXACT
    try:
        results = evaluate(
            study.shapes[chosen],
            study.labels[chosen],
            study.metric,
            methods=["neighbors", "kernel"] if embedded else None,
            coordinates=study.coordinates[chosen] if embedded else None,
            groups=None if study.individuals is None else np.asarray(study.individuals)[chosen],
            folds=FOLDS,
            random_state=SEED,
            **study.running,
        )
    except ValueError as error:
        return [tag("p", f"These shapes cannot be cross-validated: {error}.")]

    sizes = results[0].confusion.sum(axis=1)
    text = (
        f"{counted(int(sizes.sum()), 'shape')} in {counted(len(sizes), 'class')}, each classified "
        "by methods that were fitted without it. Balanced accuracy gives each class the same "
        "weight. The baselines use no more than the classes' sizes, or the ordinary measurements."
    )
    if embedded:
        text += (
            " To save time the shapes are compared in the embedding; shapemetric evaluate is exact."
        )
    if left_out := len(study.shapes) - len(eligible):
        text += f" Left out, for having no label: {counted(left_out, 'shape')}."
    if len(chosen) < len(eligible):
        text += f" These are a random part of {len(eligible):,}; shapemetric evaluate takes all."
    if study.individuals is None:
        text += " If an individual has several shapes, these figures flatter: use --groups."
    best = best_of(results)
    if best is None:
        text += " No method beats both baselines by more than sampling error."
    shown = best or max(results, key=lambda result: result.accuracy)
    which = "the best method" if best else "the highest score"
    return [
        tag("p", text),
        table(
            ["Method", "Accuracy", "Balanced accuracy", "Standard error", "Beats the baselines"],
            map(_row, results),
        ),
        tag("h3", f"Confusion of {which} ({TITLES[shown.method].lower()})"),
        _matrix(shown) if len(sizes) <= _MOST_IN_MATRIX else _commonest_mistakes(shown),
    ]


def _row(result: Evaluation) -> list[str]:
    figures = result.accuracy, result.balanced_accuracy, result.standard_error
    verdict = "" if result.is_baseline else "yes" if result.beats_baselines else "no"
    return [TITLES[result.method], *(f"{figure:.1%}" for figure in figures), verdict]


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
