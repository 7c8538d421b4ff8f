"""The whole page."""

import base64
import hashlib
import warnings
from collections.abc import Callable, Mapping
from importlib.resources import files

import matplotlib.pyplot as plt

from shapemetric import __version__
from shapemetric._core import NotSupportedError
from shapemetric.report import sections
from shapemetric.report.classification import FOLDS, classification
from shapemetric.report.clusters import clusters
from shapemetric.report.explorer import explore, scripts
from shapemetric.report.markup import Html, table, tag
from shapemetric.report.model import model
from shapemetric.report.sizes import size
from shapemetric.report.study import SEED, Study
from shapemetric.report.variation import modes, morphospace, variates
from shapemetric.support.execution import execution
from shapemetric.support.wording import counted

#: A section that returns nothing is left out.
_Section = Callable[[Study], list[Html]]
_SECTIONS: dict[str, _Section] = {
    "Sample": sections.sample,
    "Likely outliers": sections.outliers,
    "Means": sections.means,
    "Morphospace": morphospace,
    "Explore": explore,
    "Modes of variation": modes,
    "Size": size,
    "Canonical variates": variates,
    "Model": model,
    "Clusters": clusters,
    "Classification": classification,
}
# The page may load nothing, and run only its own scripts. Bokeh's callbacks need 'unsafe-eval'.
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline';
               script-src {hashes} 'unsafe-eval'">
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
        with execution(study.n_jobs) as run:  # Bad shapes are refused before anything is drawn.
            study.metric.core.prepare(study.metric.pack(study.shapes), run)
        # The model goes first, so that a mistyped formula does not wait for the pictures.
        made: dict[_Section, list[Html]] = {model: _body(model, study)}
        made |= {part: _body(part, study) for part in _SECTIONS.values() if part not in made}
    bodies = {name: made[part] for name, part in _SECTIONS.items() if made[part]}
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
    code = scripts()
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
        *(tag("script", Html(script)) for script in code),
    ]
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()) for script in code)
    hashes = " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
    return _HEAD.format(hashes=hashes) + "\n".join(parts) + "\n</html>\n"


def _body(section: _Section, study: Study) -> list[Html]:
    try:
        return section(study)
    except NotSupportedError as error:
        return [tag("p", f"This cannot be shown, since {error}.")]


def _summary(study: Study) -> str:
    counts = sorted({shape.shape[-2] for shape in study.shapes})
    span = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    unit = (
        "landmarks" if study.landmarks else "points" if study.like is None else "points per curve"
    )
    classes = sum(map(bool, study.classes))
    return (
        f"{counted(len(study.shapes), 'shape')} of {span} {unit} in {study.shapes[0].shape[-1]}D, "
        + (f"in {counted(classes, 'class')}." if classes else "without labels.")
    )
