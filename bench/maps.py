"""How many countries a picture finds in their GeoJSON, and how true their areas are.

The pictures are drawn without the library: from space, straight above each country, and turned.
"""

import json
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, report
from PIL import Image, ImageDraw

import shapemetric as sm
from shapemetric.support.arrays import FloatArray

METRICS = {"ElasticMetric": sm.ElasticMetric(closed=True), "RegionMetric": sm.RegionMetric()}
#: In metres, of the sphere with the earth's area.
RADIUS = 6_371_007


def polygons_of(feature: dict[str, Any]) -> list[list[FloatArray]]:
    """Each polygon's rings, as longitudes and latitudes in radians."""
    geometry = feature["geometry"]
    parts = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    return [[np.radians(ring) for ring in part] for part in parts]


def on_globe(ring: FloatArray) -> FloatArray:
    """With ten points to an edge, since a border along a parallel is bent."""
    steps = np.linspace(0, len(ring) - 1, 10 * len(ring) - 9)
    east, north = (np.interp(steps, range(len(ring)), one) for one in np.unwrap(ring, axis=0).T)
    return np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


def picture(polygons: list[list[FloatArray]], side: int, angle: float) -> Image.Image:
    rings = [(on_globe(ring), place > 0) for part in polygons for place, ring in enumerate(part)]
    x, y, z = up = np.concatenate([ring for ring, _ in rings]).mean(axis=0)
    east = np.array([-y, x, 0]) / np.hypot(x, y)
    north = np.cross(up, east) / np.hypot(np.hypot(x, y), z)
    flat = [ring @ (east - 1j * north) * np.exp(1j * angle) for ring, _ in rings]
    every = np.concatenate(flat)
    corner = every.real.min() + 1j * every.imag.min()
    zoom = (side - 20) / max(np.ptp(every.real), np.ptp(every.imag))
    image = Image.new("L", (4 * side, 4 * side), 255)
    for ring, (_, is_hole) in zip(flat, rings, strict=True):
        points = 4 * ((ring - corner) * zoom + 10 + 10j)
        ImageDraw.Draw(image).polygon([(p.real, p.imag) for p in points], fill=255 * is_hole)
    return image.reduce(4)


def area_on_sphere(polygons: list[list[FloatArray]]) -> float:
    def area(ring: FloatArray) -> float:
        return abs(np.trapezoid(np.sin(ring[:, 1]), ring[:, 0]))

    return RADIUS**2 * sum(area(outer) - sum(map(area, holes)) for outer, *holes in polygons)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--side", type=int, default=300, help="of the pictures, in pixels")
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("give the folder that holds countries.geojson")
    warnings.simplefilter("ignore", sm.ShapeWarning)

    path, rng = arguments.data / "countries.geojson", np.random.default_rng(arguments.seed)
    countries = sm.read(path)
    drawn = [*map(polygons_of, json.loads(path.read_text(encoding="utf-8"))["features"])]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for number, polygons in enumerate(drawn):
            image = picture(polygons, arguments.side, rng.uniform(0, 2 * np.pi))
            image.save(Path(folder, f"{number}.png"))
        for name, objects in (
            ("ElasticMetric", False),
            ("RegionMetric", False),
            ("RegionMetric", "together"),
        ):
            hits = METRICS[name].pairwise(sm.read(folder, objects=objects), countries).argmin(1)
            missed = [countries.names[row] for row, hit in enumerate(hits) if hit != row]
            found = f"{len(countries) - len(missed)} of {len(countries)}"
            rows.append(
                {"metric": name, "objects": objects, "found": found, "missed": "; ".join(missed)}
            )
    errors = abs(sm.measure(countries)["area"] / [*map(area_on_sphere, drawn)] - 1)
    areas = [{"median error": errors.median(), "worst": errors.max()}]
    report("maps", {"Countries found": rows, "Areas, against a sphere's": areas}, arguments.output)


if __name__ == "__main__":
    main()
