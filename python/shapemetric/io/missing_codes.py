"""Numbers, such as -1 or 9999, that a file writes in place of a missing point."""

import numpy as np

from shapemetric.io.problems import notice
from shapemetric.support.arrays import FloatArray

#: MorphoJ's and IDAV's code. Our tables spell a real 9999 in another way, to tell the two apart.
USUAL_CODE, REAL_9999 = 9999, "9.999e3"
_KEEP_CODES = "missing=False (--missing none) keeps them"


def blank_coded(points: FloatArray, code: float | bool | None) -> int:
    """Make NaN each point whose coordinates all equal ``code``, and count those."""
    if code is None or code is False:
        return 0
    coded = (points == code).all(axis=-1)
    points[coded] = np.nan
    return int(coded.sum())


def blank_usual_code(source: object, points: FloatArray, code: int) -> None:
    """The same, with a notice, for a code that the format's programs use and nobody named."""
    if count := blank_coded(points, code):
        message = f"{{count}} points written as {code} were read as missing; {_KEEP_CODES}"
        notice(source, message, count)
