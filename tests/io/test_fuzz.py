"""Damaged files give shapes or a ValueError that names the file, and nothing else."""

import io
import os
import random

import numpy as np
import openpyxl
import pytest
from PIL import Image

import shapemetric
from tests.io import test_annotations, test_images, test_landmark_formats, test_tables, test_tps

ROUNDS = int(os.environ.get("SHAPEMETRIC_FUZZ_ROUNDS", "100"))
PIECES = [
    *b"""= , ; " ' # - . [ ] { } 0 1 -1 NA nan inf 1e308 999999999999 LM= POINTS=2 SCALE= x y z L B
    \xff \xc2\xb2 \xd9\xa3 id name label kind lm null COMMENT=shapemetric""".split(),
    *(b"", b" ", b"\t", b"\n", b"\r"),
]
OPTIONS = [
    *({}, {}, {"dim": 2}, {"dim": 3}, {"layout": "long"}, {"layout": "single"}),
    *({"layout": "wide", "dim": 2}, {"curves": "separate"}, {"scale": True}, {"objects": True}),
    *({"drop_incomplete": True}, {"decimal": ","}, {"missing": 1}, {"smooth": 1}),
    *(
        {"image_size": (9, 9)},
        {"curves": "appended"},
        {"coordinates": [1, 2]},
        {"smooth": "always"},
    ),
]


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def workbook(file):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2], [3, 4]):
        book.active.append(row)
    book.save(file)


CELLS = Image.fromarray(test_images.CELLS.astype(np.uint8)[::3, ::3])
EXTRAS = 'COMMENT=shapemetric {"label": "a", "metadata": {"scale": 1}}\n'
SEEDS = {
    "a.tps": lambda: test_tps.CURVED + EXTRAS + test_tps.CURVED,
    "a.nts": lambda: '"c\n1 2L 4L 1 99 DIM=2\na b\nw x y z\n1 2 3-4\n5 6 99 99\n',
    "b.nts": lambda: "1 2B 4 0 DIM=2\na 1 2 3-4\nb 5 6 7 8\n",
    "morphologika.txt": lambda: test_landmark_formats.MORPHOLOGIKA,
    "a.fcsv": lambda: test_landmark_formats.FCSV.format("RAS"),
    "a.json": lambda: '{"markups": [{"type": "Curve", "controlPoints": [{"position": [1,2,3]}]}]}',
    "wide.csv": lambda: test_tables.WIDE,
    "long.csv": lambda: test_tables.LONG,
    "xy.txt": lambda: test_tables.XY,
    "r.txt": lambda: '"V1" "V2"\n"1" 1 2\n"2" 3 4\n"3" 5 6\n',
    "morphoj.txt": lambda: "a\t1\t2\t3\t4\t5\t6\nb\t1\t2\t3\t4\t5\t6\n",
    "labels.csv": lambda: "id,label,mass\n02513,a,1.5\nSão 2,b,2\n",
    "stereomorph.txt": lambda: test_landmark_formats.STEREOMORPH,
    "a.am": lambda: test_landmark_formats.AMIRA,
    "a.pp": lambda: test_landmark_formats.PICKED,
    "a.pts": lambda: test_landmark_formats.IDAV,
    "slicer.csv": lambda: "label,r,a,s,defined\ntip,-1,-2,3,1\nbase,0,0,0,0\n",
    "a.geojson": lambda: test_annotations.GEOJSON,
    "coco.json": lambda: test_annotations.coco(
        {"segmentation": {"size": [40, 3], "counts": "Y15S1N1"}},
        {"segmentation": [[1, 1, 5, 1, 1, 5]]},
    ),
    "yolo.txt": lambda: "1 0.1 0.05 0.4 0.05 0.1 0.35\n0 0 0 1 0 1 1 0.5 1\n",
    "cellpose.txt": lambda: "5,5,6,5,7,6,6,7,5,6\n\n1,1,2,1,2,2,1,2\n",
    "merged.csv": lambda: ",1,,2,,3,\na,1,2,3,4,5,6\nTotal,7,8,9,1,2,3\n",
    "a.roi": lambda: test_landmark_formats.roi_bytes(0),
    "a.npy": lambda: saved(lambda file: np.save(file, np.ones((2, 3, 2)))),
    "a.npz": lambda: saved(lambda file: np.savez(file, points=np.ones((3, 2)), offsets=[0, 3])),
    "a.xlsx": lambda: saved(workbook),
    "a.png": lambda: saved(lambda file: CELLS.save(file, "PNG")),
    "a.tif": lambda: saved(lambda file: CELLS.save(file, "TIFF")),
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 2, 10, 100])
        copied = data[rng.randrange(len(data) + 1) :][:30]
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), copied])
        if b"\0" in data:  # a binary file keeps its offsets
            piece = rng.randbytes(1)
            end = start + 1
        data = data[:start] + piece + data[end:]
    return data


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SEEDS)
def test_only_value_errors_come_out(tmp_path, name):
    seed, rng, path = SEEDS[name](), random.Random(name), tmp_path / name
    seed = seed.encode() if isinstance(seed, str) else seed
    (tmp_path / "shapes.csv").write_text(test_tables.WIDE, encoding="utf-8")
    messages = []
    for _ in range(ROUNDS):
        path.write_bytes(damaged(seed, rng))
        try:
            if name == "labels.csv":
                shapes = shapemetric.read(tmp_path / "shapes.csv", label_table=path)
            else:
                shapes = shapemetric.read(path, **rng.choice(OPTIONS))
        except ValueError as error:
            messages.append(str(error))
        else:
            assert all(shape.ndim in (2, 3) for shape in shapes)
    assert messages
    assert [message for message in messages if name not in message] == []
