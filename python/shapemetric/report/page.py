"""The whole page. Its HTML and prose are in templates/, where each section has a file."""

import base64
import hashlib
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shapemetric import __version__
from shapemetric._core import NotSupportedError
from shapemetric.plot.style import printable
from shapemetric.report.analysis import SEED, Analysis, Section
from shapemetric.report.anatomy_sections import modules, phylogeny, symmetry
from shapemetric.report.classification import classification
from shapemetric.report.cluster_section import clusters
from shapemetric.report.explorer import explore, scripts
from shapemetric.report.images import page_style
from shapemetric.report.model import disparity, model
from shapemetric.report.sample_sections import means, outliers, sample
from shapemetric.report.size_section import size
from shapemetric.report.variation_sections import modes, morphospace, variates
from shapemetric.support.execution import execution
from shapemetric.support.notices import ShapeWarning
from shapemetric.support.wording import counted

_SECTIONS: dict[str, Callable[[Analysis], Section]] = {
    "Sample": sample,
    "Likely outliers": outliers,
    "Means": means,
    "Morphospace": morphospace,
    "Explore": explore,
    "Modes of variation": modes,
    "Size": size,
    "Canonical variates": variates,
    "Model": model,
    "Disparity": disparity,
    "Phylogeny": phylogeny,
    "Symmetry": symmetry,
    "Modules": modules,
    "Clusters": clusters,
    "Classification": classification,
}


def render(
    analysis: Analysis,
    title: str | None,
    inputs: Sequence[str],
    flags: Mapping[str, object],
    caught: list[warnings.WarningMessage],
) -> str:
    """The page, which needs no other file.

    ``flags`` maps each flag that was given to its value. ``caught`` is the list that records
    warnings. The library's own are listed on the page.
    """
    with execution(analysis.n_jobs) as run:  # Bad shapes are refused before anything is drawn.
        analysis.metric._core_metric.prepare(analysis.metric._pack(analysis.shapes), run)
    with page_style():
        # These go first, so that a mistyped formula or tip does not wait for the pictures.
        order = sorted(_SECTIONS, key=lambda heading: heading not in ("Model", "Phylogeny"))
        bodies = {heading: _render_section(heading, analysis) for heading in order}
    notices = (str(one.message) for one in caught if issubclass(one.category, ShapeWarning))
    return _TEMPLATES.get_template("page.html").render(
        analysis=analysis,
        title=title,
        inputs=inputs,
        subject=Path(inputs[0]).resolve().name,
        point_counts=sorted({shape.shape[-2] for shape in analysis.shapes}),
        notices=dict.fromkeys(notices),
        sections={heading: bodies[heading] for heading in _SECTIONS if bodies[heading]},
        flags=flags,
        seed=SEED,
        version=__version__,
        scripts=[Markup(script) for script in scripts()],
    )


def _render_section(heading: str, analysis: Analysis) -> Markup | None:
    try:
        template, values = _anchor(heading), _SECTIONS[heading](analysis)
    except NotSupportedError as error:
        template, values = "unavailable", {"reason": error}
    if values is None:
        return None
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values, analysis=analysis))


def _anchor(heading: str) -> str:
    return heading.lower().replace(" ", "-")


def _digits(value: float, count: int) -> str:
    """To that many significant digits, but with every digit before the point. NaN is blank."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 10 ** (count - 1) else f"{value:.{count}g}"


_TEMPLATES = Environment(
    loader=PackageLoader("shapemetric.report"),
    autoescape=True,
    finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    undefined=StrictUndefined,
    extensions=["jinja2.ext.do"],
    trim_blocks=True,
)
_TEMPLATES.filters.update(
    anchor=_anchor,
    counted=counted,
    digits=_digits,
    heading=lambda column: str(column).replace("_", " ").capitalize(),
    numbered=lambda prefix, count: [f"{prefix}{i + 1}" for i in range(count)],
    percent="{:.1%}".format,
    sha256=lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
    thousands="{:,}".format,
)
