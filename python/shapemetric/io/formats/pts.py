""".pts files: IDAV Landmark's named points in 3D, and the 2D points of 300-W and Menpo.

Landmark is closed, so this follows read.pts and write.pts of Morpho 2.13. The 2D files follow
pts_importer and pts_exporter of Menpo (commit bf08b91).
"""

import re
from pathlib import Path

import numpy as np

from shapemetric.io.missing_codes import USUAL_CODE, blank_coded, blank_usual_code
from shapemetric.io.numerals import is_number, parse_points
from shapemetric.io.options import Options
from shapemetric.io.problems import refusal
from shapemetric.io.records import as_point_names
from shapemetric.io.text import filled_lines
from shapemetric.shapes import Shapes

SIGNATURE = re.compile(
    r"version:? *1(?:\.0)?\s+(?:n_points: *)?(?P<count>[0-9]{1,18})[ \t]*[\r\n]", re.IGNORECASE
)


def read_pts(path: Path, text: str, options: Options) -> Shapes:
    _, counting, *lines = filled_lines(text)
    rows = [line for line in lines if line.text not in ("{", "}")]
    declared = counting.text.rpartition(":")[2].strip()
    if not rows or declared.lstrip("0") != str(len(rows)):
        raise refusal(path, f"declares {declared} points but {len(rows)} follow", counting.number)
    fields = [row.text.rsplit(maxsplit=3) for row in rows]
    named = all(len(row) == 4 or (len(row) == 3 and not is_number(row[0])) for row in fields)
    texts = [" ".join(row[named:]) for row in fields]
    points = parse_points(path, texts, [row.number for row in rows])
    blank_coded(points, options.missing)
    if named and options.missing is None:
        blank_usual_code(path, points, USUAL_CODE)
    point_names = as_point_names([row[0] for row in fields]) if named else None
    shapes = Shapes([points], names=[path.stem], kind="landmarks", point_names=point_names)
    if points.shape[1] == 2 and not named:  # pixels, with y down
        shapes.sources["pixel_height"] = np.array([-1.0])
    return shapes
