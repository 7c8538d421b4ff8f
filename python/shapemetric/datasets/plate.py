"""A made-up drug experiment: label images of cells, and the plate's layout."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shapemetric.support.arrays import as_integer
from shapemetric.support.files import FilePath
from shapemetric.support.seeds import RandomState, as_seed

#: Of the round, the spindle-shaped and the star-shaped cells: the stretch, and the lobes' depth.
_FORMS = [(1.2, 0.03), (2.6, 0.03), (1.2, 0.3)]
#: Each treatment's shares of those forms, and its cells' radius in pixels.
_DRUGS = {
    "DMSO": ([0.7, 0.15, 0.15], 15.0),
    "stretcher": ([0.15, 0.7, 0.15], 15.0),
    "sweller": ([0.7, 0.15, 0.15], 20.0),
}
_SITES, _TILE, _PIXELS_PER_MICROMETRE = 2, 96, 2


def make_plate(
    folder: FilePath, *, wells: int = 5, cells: int = 12, random_state: RandomState = None
) -> None:
    """Write a made-up experiment: ``masks/A01_s1.tif`` and so on, and their table ``plate.csv``.

    The control is "DMSO". "stretcher" makes more cells spindle-shaped, and "sweller" makes them
    larger, with the same shapes. Wells of one treatment differ too, in their cells and counts.
    Each well has two label images, with pixels of half a micrometre. The table's columns are file,
    well and drug.

    Parameters
    ----------
    folder
        Where to write. It must not hold ``masks`` or ``plate.csv`` already.
    wells
        How many wells each of the three treatments has.
    cells
        How many cells a well has, on average.
    random_state
        The same number gives the same plate.

    Examples
    --------
    >>> import tempfile, shapemetric
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     make_plate(folder, wells=2, random_state=0)
    ...     cells = shapemetric.read(f"{folder}/masks", label_table=f"{folder}/plate.csv")
    >>> np.unique(cells.metadata["well"]).tolist(), cells.unit
    (['A01', 'A02', 'B01', 'B02', 'C01', 'C02'], 'um')
    """
    import tifffile

    wells, cells = as_integer(wells, "wells", 1, 99), as_integer(cells, "cells", 4, 10_000)
    random = np.random.default_rng(as_seed(random_state))
    masks, table = Path(folder, "masks"), Path(folder, "plate.csv")
    for path in masks, table:
        if path.exists():
            raise ValueError(f"{path} is there already; choose another folder")
    masks.mkdir(parents=True)
    lines = ["file,well,drug"]
    for row, (drug, (shares, radius)) in zip("ABC", _DRUGS.items(), strict=True):
        for well in (f"{row}{column + 1:02}" for column in range(wells)):
            own_shares = random.dirichlet(40 * np.array(shares))
            own_radius = radius * random.lognormal(0, 0.04)
            per_site = cells / _SITES * random.uniform(0.6, 1.4)
            for name in (f"{well}_s{site + 1}.tif" for site in range(_SITES)):
                forms = random.choice(len(_FORMS), max(round(per_site), 2), p=own_shares)
                tifffile.imwrite(
                    masks / name,
                    _label_image([_cell(form, own_radius, random) for form in forms]),
                    imagej=True,
                    resolution=(_PIXELS_PER_MICROMETRE, _PIXELS_PER_MICROMETRE),
                    metadata={"unit": "um"},
                    compression="zlib",
                )
                lines.append(f"{name},{well},{drug}")
    table.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _cell(form: int, radius: float, random: np.random.Generator) -> NDArray[np.bool_]:
    """One tile's mask, in a random pose. The cell never reaches the tile's edge."""
    stretch, depth = _FORMS[form]
    steps = np.arange(_TILE) - (_TILE - 1) / 2
    pixels = steps + 1j * steps[:, None]
    turned = pixels * np.exp(1j * random.uniform(0, 2 * np.pi))
    factor = np.sqrt(stretch * random.lognormal(0, 0.12))
    unstretched = turned.real / factor + 1j * turned.imag * factor
    angles = np.angle(unstretched)
    edge = 1 + depth * random.uniform(0.7, 1.3) * np.cos(5 * angles + random.uniform(0, 7))
    for lobes in 2, 3, 4:
        edge += random.normal(0, 0.04) * np.cos(lobes * angles + random.uniform(0, 7))
    inside = abs(unstretched) < radius * random.lognormal(0, 0.08) * edge
    return np.asarray(inside & (abs(pixels) < _TILE / 2 - 1))


def _label_image(tiles: list[NDArray[np.bool_]]) -> NDArray[np.uint16]:
    across = int(np.ceil(np.sqrt(len(tiles))))
    grid = np.zeros((across**2, _TILE, _TILE), np.uint16)
    grid[: len(tiles)] = np.arange(1, len(tiles) + 1)[:, None, None] * tiles
    return grid.reshape(across, across, _TILE, _TILE).swapaxes(1, 2).reshape(across * _TILE, -1)
