"""The whole page."""

import warnings
from collections.abc import Callable, Mapping
from importlib.resources import files

import matplotlib.pyplot as plt

from shapemetric import __version__
from shapemetric.report import sections
from shapemetric.report.classification import FOLDS, classification
from shapemetric.report.markup import Html, table, tag
from shapemetric.report.sections import counted
from shapemetric.report.study import SEED, Study

_SECTIONS: dict[str, Callable[[Study], list[Html]]] = {
    "Sample": sections.sample,
    "Likely outliers": sections.outliers,
    "Means": sections.means,
    "Morphospace": sections.morphospace,
    "Modes of variation": sections.modes,
    "Classification": classification,
}
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


def render(
    study: Study, title: str, settings: Mapping[str, object], notes: list[warnings.WarningMessage]
) -> str:
    """The page, which needs no other file.

    ``notes`` is the list that records warnings. Those in it when the analysis ends are shown.
    """
    # The user's matplotlib settings might make text into TeX, or white on white.
    with plt.style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        _ = study.mean  # Bad shapes are refused here, before anything is drawn.
        bodies = {name: section(study) for name, section in _SECTIONS.items()}
    used = {
        **settings,
        "Metric": repr(study.metric),
        "Cross-validation": f"up to {FOLDS} stratified folds",
        "Random seed": SEED,
        "Version": f"shapemetric {__version__}",
    }
    bodies["Settings"] = [table(["Setting", "Value"], used.items())]

    anchors = {name: name.lower().replace(" ", "-") for name in bodies}
    messages = dict.fromkeys(str(note.message) for note in notes)
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    parts = [
        tag("title", title),
        tag("style", Html(style)),
        tag("h1", title),
        tag("p", _summary(study)),
        tag("nav", *(tag("a", name, href=f"#{anchors[name]}") for name in bodies)),
        *(tag("p", f"Warning: {message}", class_="warning") for message in messages),
        *(
            tag("section", tag("h2", name), *body, id=anchors[name])
            for name, body in bodies.items()
        ),
    ]
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _summary(study: Study) -> str:
    counts = sorted({shape.shape[-2] for shape in study.shapes})
    span = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    unit = "landmarks" if study.landmarks else "points" if study.like is None else "points a curve"
    classes = sum(map(bool, study.classes))
    return (
        f"{counted(len(study.shapes), 'shape')} of {span} {unit} in {study.shapes[0].shape[-1]}D, "
        + (f"in {counted(classes, 'class')}." if classes else "without labels.")
    )
