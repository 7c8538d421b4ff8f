import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

import shapemetric

ROWS, COLUMNS = np.mgrid[:60, :80]


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) <= radius


def area(points):
    x, y = points.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


DISC = disc(25, 40, 18)
MARRED = (DISC & ~disc(25, 40, 6)) | disc(55, 5, 1)
GREY = MARRED.astype(np.uint8) * 255
CELLS = 2 * disc(20, 20, 9) + 7 * disc(20, 39, 9) + 8 * disc(58, 60, 8) + 9 * disc(45, 9, 2)


@pytest.fixture
def read_image(tmp_path):
    def read(name, pixels, save=None, **options):
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(tmp_path / name, **(save or {}))
        return shapemetric.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("a.png", GREY),
        ("a.png", ~GREY),
        ("a.png", MARRED),
        ("a.png", MARRED.astype(np.uint16)),
        ("a.GIF", ~GREY),
        ("a.jpg", ~GREY),
        ("a.bmp", GREY // 4 + 100),
        ("a.tif", ~MARRED),
        ("a.tif", MARRED.astype(np.float32)),
        ("a.png", np.dstack([0 * GREY, 0 * GREY, 0 * GREY, GREY])),
        ("a.png", np.dstack([~GREY, ~GREY, ~GREY, GREY | 255])),
        ("a.tif", np.dstack([GREY, ~GREY // 2, 0 * GREY])),
    ],
)
def test_the_outer_boundary_of_the_main_object(read_image, name, pixels):
    shapes = read_image(name, pixels)
    assert (shapes.names, shapes.kind) == (["a"], "outlines")
    assert area(shapes[0]) == pytest.approx(DISC.sum(), rel=0.01)
    np.testing.assert_allclose(shapes[0].mean(axis=0), [40, -25], atol=0.1)


def test_soft_edges_are_not_labels(read_image):
    soft = Image.fromarray(GREY).resize((320, 240), Image.Resampling.BILINEAR)
    assert read_image("a.png", soft).names == ["a"]


@pytest.mark.parametrize("invert", [0, 255])
def test_an_object_that_holds_most_of_the_border(read_image, invert):
    cross = np.ones((40, 40), dtype=np.uint8) * 255
    cross[:5, :5] = cross[:5, -5:] = cross[-5:, :5] = cross[-5:, -5:] = 0
    assert area(read_image("a.png", cross ^ invert)[0]) == pytest.approx(1500, abs=1)


def test_foreground_overrides_the_border(read_image):
    assert area(read_image("a.png", GREY, foreground="dark")[0]) == pytest.approx(4800, abs=1)


def test_a_photograph_is_turned_as_its_camera_says(read_image):
    exif = Image.Exif()
    exif[0x0112] = 3
    centre = read_image("a.jpg", GREY, {"exif": exif})[0].mean(axis=0)
    np.testing.assert_allclose(centre, [39, -34], atol=0.2)


@pytest.mark.parametrize(
    ("name", "dtype", "save"),
    [
        ("a.png", np.uint8, {}),
        ("a.png", np.uint16, {}),
        ("a.tif", np.int32, {}),
        ("a.tif", np.float32, {}),
        ("a.tif", np.uint16, {"compression": "tiff_lzw"}),
    ],
)
def test_a_label_image_gives_one_outline_an_object(read_image, name, dtype, save):
    shapes = read_image(name, CELLS.astype(dtype), save)
    assert shapes.names == ["a_2", "a_7", "a_8", "a_9"]
    expected = [(value == CELLS).sum() for value in (2, 7, 8, 9)]
    np.testing.assert_allclose([area(outline) for outline in shapes], expected, atol=1)


def test_options_for_objects(read_image):
    cells = CELLS.astype(np.uint8)
    assert read_image("a.png", cells, min_area=20, exclude_edge=True).names == ["a_2", "a_7"]
    assert read_image("a.png", cells, objects=False).names == ["a"]
    assert len(read_image("a.png", np.dstack([cells * 20, cells, cells]), objects=True)) == 4
    twins = disc(20, 20, 9) | disc(20, 50, 9)
    assert len(read_image("a.png", twins, objects=True)) == 2
    with pytest.warns(UserWarning, match="several large objects"):
        assert len(read_image("a.png", twins)) == 1


def test_smoothing_removes_the_staircase(read_image):
    def roughness(**options):
        return np.linalg.norm(read_image("a.png", DISC, **options)[0] - [40, -25], axis=1).std()

    assert roughness() < roughness(smooth=2) < roughness(smooth=0) / 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("pages", [3, 5])
def test_stacks(tmp_path, pages):
    stack = np.zeros((pages, 60, 80), dtype=np.uint16)
    stack[0], stack[2] = 7 * DISC, CELLS
    tifffile.imwrite(tmp_path / "a.tif", stack, compression="zlib")
    np.save(tmp_path / "a.npy", stack)
    for name in ("a.tif", "a.npy"):
        shapes = shapemetric.read(tmp_path / name)
        assert shapes.names == ["a_1_7", "a_3_2", "a_3_7", "a_3_8", "a_3_9"]
        assert shapes.metadata["page"].tolist() == [1, 3, 3, 3, 3]


def test_a_blank_image_is_refused(read_image):
    with pytest.warns(UserWarning, match="no object"), pytest.raises(ValueError, match=r"a\.png"):
        read_image("a.png", 0 * GREY)


@pytest.mark.parametrize("side", [9_000, 100_000])
def test_an_image_past_the_limit_is_refused_by_its_header(tmp_path, side):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    data = bytearray((tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(ValueError, match=r"limit.* 80,000,000"):
        shapemetric.read(tmp_path / "a.png")


def test_a_stack_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("shapemetric.io.problems.MAX_BYTES", 20_000)
    tifffile.imwrite(tmp_path / "a.tif", np.stack([GREY] * 5))
    with pytest.raises(ValueError, match="unpacks to 24,000 bytes"):
        shapemetric.read(tmp_path / "a.tif")


@pytest.mark.parametrize("invert", [0, 255])
def test_a_picture_with_a_transparent_margin(read_image, invert):
    card = np.pad(np.dstack([GREY ^ invert] * 3 + [GREY | 255]), [(4, 4), (4, 4), (0, 0)])
    assert area(read_image("a.png", card)[0]) == pytest.approx(DISC.sum(), rel=0.01)
    card[..., :3] = invert  # a plain rectangle is the object
    assert area(read_image("a.png", card)[0]) == pytest.approx(DISC.size, rel=0.01)


def test_a_frame_round_the_image_is_pointed_out(read_image):
    framed = np.pad(~GREY, 1)
    with pytest.warns(UserWarning, match="frame.*foreground"):
        read_image("a.png", framed)
    outline = read_image("a.png", framed, foreground="dark")[0]
    assert area(outline) == pytest.approx(DISC.sum(), rel=0.01)
