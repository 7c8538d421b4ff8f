import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

import shapemetric
from shapemetric.io.placing import in_pixels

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
    shapes = read_image(name, CELLS.astype(dtype), save, exclude_edge=False)
    assert shapes.names == ["a_2", "a_7", "a_8", "a_9"]
    expected = [(value == CELLS).sum() for value in (2, 7, 8, 9)]
    np.testing.assert_allclose([area(outline) for outline in shapes], expected, atol=1)


def test_options_for_objects(read_image):
    cells = CELLS.astype(np.uint8)
    assert read_image("a.png", cells, min_area=20, exclude_edge=True).names == ["a_2", "a_7"]
    assert read_image("a.png", cells, objects=False).names == ["a"]
    assert (
        len(read_image("a.png", np.dstack([cells * 20, cells, cells]), objects=True)) == 3
    )  # one is cut
    twins = disc(20, 20, 9) | disc(20, 50, 9)
    assert len(read_image("a.png", twins, objects=True)) == 2
    with pytest.warns(UserWarning, match="several objects"):
        assert len(read_image("a.png", twins)) == 1


def test_smoothing_removes_the_staircase(read_image):
    def roughness(**options):
        return np.linalg.norm(read_image("a.png", DISC, **options)[0] - [40, -25], axis=1).std()

    assert max(roughness(), roughness(smooth=2)) < roughness(smooth=0) / 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("pages", [3, 5])
def test_stacks(tmp_path, pages):
    stack = np.zeros((pages, 60, 80), dtype=np.uint16)
    stack[0], stack[2] = 7 * DISC, CELLS
    tifffile.imwrite(tmp_path / "a.tif", stack, compression="zlib")
    np.save(tmp_path / "a.npy", stack)
    for name in ("a.tif", "a.npy"):
        shapes = shapemetric.read(tmp_path / name, exclude_edge=False)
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


HOOK = (disc(25, 30, 16) & ~disc(20, 40, 9)) | disc(40, 50, 9) | disc(36, 42, 6)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_its_tag_says(read_image, orientation, compression):
    stored = [
        *(HOOK, HOOK[:, ::-1], HOOK[::-1, ::-1], HOOK[::-1]),
        *(HOOK.T, np.rot90(HOOK), HOOK.T[::-1, ::-1], np.rot90(HOOK, -1)),
    ][orientation - 1]
    save = {"tiffinfo": {274: orientation}, "compression": compression}
    found = read_image("a.tif", stored.astype(np.uint8) * 255, save)
    assert found[0].tolist() == shapemetric.from_masks(HOOK)[0].tolist()


@pytest.mark.parametrize(
    ("settings", "sides", "unit"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 2}}, (0.5, 2), "um"),
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}}, (0.25, 0.5), "um"),
        (
            {"imagej": True, "resolution": (2e4, 2e4), "resolutionunit": 3}
            | {"metadata": {"unit": "um"}},
            (0.5, 0.5),
            "um",
        ),
        (
            {"imagej": True, "resolution": (4, 0.002), "metadata": {"unit": "um", "yunit": "nm"}},
            (0.25, 0.5),
            "um",
        ),
        ({"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}, (0.5, 0.5), "um"),
        ({"resolution": (600, 300), "resolutionunit": "INCH"}, (1, 2), "px"),
        ({"resolution": (28, 28), "resolutionunit": "CENTIMETER"}, (1, 1), "px"),
    ],
)
def test_the_pixel_size_is_applied(tmp_path, settings, sides, unit):
    tifffile.imwrite(path := tmp_path / "a.tif", GREY, **settings)
    shapes, pixels = shapemetric.read(path), shapemetric.from_masks(GREY)[0]
    np.testing.assert_allclose(shapes[0], pixels * sides)
    np.testing.assert_allclose(in_pixels(shapes)[0], pixels * [1, -1])
    assert shapes.unit == unit
    assert shapemetric.read(path, scale=False)[0].tolist() == pixels.tolist()
    proportions = np.divide(sides, sides[0])
    np.testing.assert_allclose(shapemetric.read(path, scale=3)[0], 3 * pixels * proportions)


@pytest.mark.parametrize(("name", "save"), [("a.png", {}), ("a.tif", {"compression": "tiff_lzw"})])
def test_oblong_pixels_whichever_library_decodes_them(read_image, name, save):
    outline = read_image(name, GREY, {"dpi": (600, 300), **save})[0]
    np.testing.assert_allclose(outline, shapemetric.from_masks(GREY)[0] * [1, 2], rtol=1e-3)


@pytest.mark.parametrize("library", ["tifffile", "Pillow"])
def test_a_thumbnail_is_skipped(tmp_path, monkeypatch, library):
    if library == "Pillow":
        monkeypatch.setattr("shapemetric.io.images.pages._TIFFFILE_CODECS", [])
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(GREY[::3, ::5], subfiletype=1, metadata=None)
        file.write(GREY, metadata=None)
    shapes = shapemetric.read(tmp_path / "a.tif")
    assert shapes.metadata["area"].tolist() == [(DISC & MARRED).sum()]


def test_an_ome_file_gives_its_own_pages_only(tmp_path):
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="1"><UUID FileName="{t}.ome.tif">{t}</UUID>'
        "</TiffData>"
        for t in range(2)
    )
    for t in range(2):
        xml = (
            f'<?xml version="1.0"?><OME xmlns="urn:ome" UUID="{t}"><Image><Pixels Type="uint8" '
            'DimensionOrder="XYCZT" SizeX="80" SizeY="60" SizeC="1" SizeZ="1" SizeT="2">'
            f"{planes}</Pixels></Image></OME>"
        )
        tifffile.imwrite(
            tmp_path / f"{t}.ome.tif", GREY[:: 1 - 2 * t], description=xml, metadata=None
        )
    assert shapemetric.read(tmp_path).names == ["0.ome", "1.ome"]


def test_labels_without_a_ground_or_scaled_to_255(read_image):
    tiles = 1 + ROWS // 20 * 4 + COLUMNS // 20
    assert len(read_image("a.png", tiles.astype(np.uint8), exclude_edge=False)) == 12
    assert (
        len(read_image("a.png", np.dstack([CELLS.astype(np.uint8)] * 3), exclude_edge=False)) == 4
    )
    for count in (2, 3, 6):
        labels = sum((n + 1) * disc(30, 7 + 13 * n, 5) for n in range(count))
        assert len(read_image("a.png", np.rint(labels * 255 / count).astype(np.uint8))) == count
    with pytest.warns(UserWarning, match="label 1 .* ground"):
        assert len(read_image("a.png", (1 + DISC + 2 * disc(50, 10, 6)).astype(np.uint8))) == 2


@pytest.mark.filterwarnings("ignore:.*taken for the ground")
@pytest.mark.parametrize("shades", [(0, 40, 255), (255, 40, 200), (30, 90, 220)])
def test_a_few_shades_are_objects_if_they_lie_apart(read_image, shades):
    def picture(column):
        return np.array(shades, np.uint8)[np.where(disc(30, column, 9), 2, 1 * disc(30, 20, 9))]

    one = disc(30, 20, 9).sum()
    assert read_image("a.png", picture(50)).metadata["area"].tolist() == [one, one]
    with pytest.raises(ValueError, match=r"as labels or as one drawing.*objects=True"):
        read_image("a.png", picture(35))
    assert len(read_image("a.png", picture(35), objects=True)) == 2
    whole = read_image("a.png", picture(35), objects="together")
    assert whole.metadata["area"].tolist() == [(picture(35) != shades[0]).sum()]


def test_a_drawing_in_a_few_greys_is_one_object(read_image):
    trimap = 128 * DISC + 127 * disc(25, 40, 12)
    on_paper = 240 - 150 * DISC - 40 * disc(25, 40, 6)
    for pixels in (trimap, on_paper):
        assert read_image("a.png", pixels.astype(np.uint8)).metadata["area"].tolist() == [
            DISC.sum()
        ]


@pytest.mark.filterwarnings("ignore:.*thin rim")
@pytest.mark.parametrize("foreground", [None, "dark"])
@pytest.mark.parametrize("sides", [(1, 1, 1, 1), (1, 1, 1, 0), (1, 0, 1, 0), (0, 0, 1, 0)])
def test_a_scanners_rim_is_neither_ground_nor_object(read_image, sides, foreground):
    paper = np.pad(~(disc(25, 20, 8) | disc(30, 60, 6)), 60, constant_values=True)
    scan = np.pad(paper, 4 * np.reshape(sides, (2, 2)))
    shapes = read_image("a.png", scan, objects=True, foreground=foreground)
    assert shapes.metadata["area"].tolist() == [disc(25, 20, 8).sum(), disc(30, 60, 6).sum()]


@pytest.mark.filterwarnings("error")
def test_a_closely_cropped_block_is_no_sheet_of_paper(read_image):
    block = np.pad(np.ones((100, 100), dtype=bool), 2)
    assert read_image("a.png", block).metadata["area"].tolist() == [10_000]


def test_a_volume_gives_its_largest_slice_but_other_stacks_every_page(recwarn):
    assert len(shapemetric.from_masks([disc(25, 40, r) for r in (9, 15, 8, 17, 12)])) == 5
    assert len(shapemetric.from_masks([disc(25, 20 + step, 12) for step in range(5)])) == 5
    ball = [disc(25, 40, radius) for radius in (6, 12, 14, 12, 6)]
    assert len(shapemetric.from_masks(ball, stack="pages")) == 5
    assert shapemetric.from_masks(ball[:2], stack="volume").names == ["mask_2"]
    assert not recwarn
    with pytest.warns(UserWarning, match="volume.*largest slice"):
        assert shapemetric.from_masks(np.array(ball)).metadata["area"].tolist() == [ball[2].sum()]
    for doubtful in ball, np.array(ball[::2]):
        with pytest.warns(UserWarning, match="stack='volume'"):
            assert len(shapemetric.from_masks(doubtful)) == len(doubtful)


def test_a_stack_whose_objects_come_and_go_must_say_what_it_is():
    tube = np.array([disc(25, 20 + 4 * z, 8 + z % 2) & (0 < z < 9) for z in range(10)])
    cells = [sum(n * disc(25, 9 * n, 4) * (0 <= z - n < 4) for n in range(1, 8)) for z in range(11)]
    for stack, count in (tube, 1), (np.array(cells), 7):
        with pytest.raises(ValueError, match=r"volume or in a series of times.*stack='volume'"):
            shapemetric.from_masks(stack)
        assert len(shapemetric.from_masks(stack, stack="volume")) == count
    film = np.array([disc(25, 20 + 4 * time, 8) for time in range(10)])
    assert len(shapemetric.from_masks(film)) == 10


@pytest.mark.parametrize("numbering", ["through", "by slice", "none"])
@pytest.mark.parametrize("flavour", [{"imagej": True}, {"ome": True}, {}])
def test_a_stacks_axes_become_columns(tmp_path, flavour, numbering):
    stack = np.zeros((2, 5, 60, 80), np.uint8)
    for z, (left, right) in enumerate([(5, 12), (9, 11), (7, 8), (0, 6), (0, 4)]):
        a, b = {"through": (1, 2), "by slice": (1 + z % 2, 2 - z % 2), "none": (255, 255)}[
            numbering
        ]
        stack[:, z] = a * disc(30, 15, left or -1) + b * disc(30, 55, right)
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": "TZYX"}, **flavour)
    with pytest.warns(UserWarning, match="largest slice"):
        shapes = shapemetric.read(tmp_path / "a.tif", objects=True)
    assert shapes.metadata["time"].tolist() == [0, 0, 1, 1]
    assert shapes.metadata["z"].tolist() == [0, 1, 0, 1]
    assert shapes.metadata["area"].tolist() == [disc(30, 55, 12).sum(), disc(30, 15, 9).sum()] * 2


def test_each_ome_image_has_its_own_pixel_size(tmp_path):
    def save(*sizes):
        with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as file:
            for number, (size, unit) in enumerate(sizes):
                known = {
                    f"PhysicalSize{a}{k}": v for a in "XY" for k, v in (("", size), ("Unit", unit))
                }
                file.write(GREY[: 60 - number % 2], metadata=known if size else {})
        return tmp_path / "a.tif"

    shapes = shapemetric.read(save((0.25, "um"), (1, "um"), (500, "nm")))
    pixels = shapemetric.from_masks(GREY)[0]
    np.testing.assert_allclose(shapes.to_array(), [pixels / 4, pixels, pixels / 2])
    np.testing.assert_allclose(in_pixels(shapes), [pixels * [1, -1]] * 3)
    with pytest.raises(ValueError, match=r"only some.*scale=False"):
        shapemetric.read(save((0.25, "um"), (None, None)))
    assert shapemetric.read(tmp_path / "a.tif", scale=False)[0].tolist() == pixels.tolist()


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_every_frame_of_an_animation_is_read(read_image, name):
    cells = [3 * disc(20, 20, radius) + 9 * disc(40, 60, 7) for radius in (6, 12, 6)]
    first, *others = (Image.fromarray(one.astype(np.uint8)) for one in cells)
    shapes = read_image(name, first, {"save_all": True, "append_images": others, "lossless": True})
    assert shapes.names == [f"a_{page}_{number}" for page in (1, 2, 3) for number in (3, 9)]
    assert shapes.metadata["time"].tolist() == [0, 0, 1, 1, 2, 2]


def test_float_predictors_and_short_pgm_ranges_keep_the_numbers(read_image, tmp_path):
    save = {"compression": "tiff_adobe_deflate", "tiffinfo": {317: 3}}
    assert read_image("a.tif", CELLS.astype(np.float32), save, min_area=1).names[-1] == "a_9"
    for top, dtype in (9, "u1"), (300, ">u2"):
        (tmp_path / "a.pgm").write_bytes(b"P5 80 60 %d\n" % top + CELLS.astype(dtype).tobytes())
        assert shapemetric.read(tmp_path / "a.pgm", min_area=1, exclude_edge=False).names == [
            "a_2",
            "a_7",
            "a_8",
            "a_9",
        ]


@pytest.mark.parametrize("ground", [(0, 0, 0, 255), (255, 255, 255, 255), (9, 9, 9, 0)])
@pytest.mark.parametrize("cycle", [5, 12])
def test_labels_in_colours(read_image, ground, cycle):
    cells = sum((n + 1) * disc(10 + n // 4 * 17, 12 + n % 4 * 15, 7) for n in range(12))
    colours = [(20 * (n % cycle), 200, 250 - 9 * (n % cycle), 255) for n in range(12)]
    shapes = read_image("a.png", np.array([ground, *colours], np.uint8)[cells])
    assert shapes.metadata["area"].tolist() == [disc(20, 20, 7).sum()] * 12


def test_a_drawing_in_a_few_colours_is_one_object(read_image):
    eye = np.array([(0, 0, 0), (250, 200, 0), (200, 90, 90)], np.uint8)[1 * DISC + disc(25, 40, 5)]
    with pytest.warns(UserWarning, match="flat colours.*objects=True"):
        assert read_image("a.png", eye).metadata["area"].tolist() == [DISC.sum()]
    assert len(read_image("a.png", eye, objects=True)) == 2


def test_a_ground_of_label_1_beside_watershed_lines(read_image):
    cells = np.where(disc(20, 20, 10) | disc(20, 39, 10) | disc(58, 60, 9), CELLS, 1)
    with pytest.warns(UserWarning, match="label 1 .* ground"):
        assert read_image("a.png", cells.astype(np.uint16), exclude_edge=False).names == [
            "a_2",
            "a_7",
            "a_8",
        ]


def test_a_photograph_among_masks_is_pointed_out(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "mask.jpg")
    noise = np.random.default_rng(0).integers(30, size=GREY.shape)
    Image.fromarray((GREY // 2 + noise).astype(np.uint8)).save(tmp_path / "photo.png")
    with pytest.warns(UserWarning, match=r"1 images among the masks.*: 'photo\.png'"):
        shapemetric.read(tmp_path)


def test_tiny_objects_get_one_warning_for_all_files(tmp_path):
    for shift in range(3):
        Image.fromarray(np.roll(CELLS, shift, 1).astype(np.uint8)).save(tmp_path / f"{shift}.png")
    with pytest.warns(UserWarning, match="3 objects have fewer than 20 pixels") as caught:
        shapemetric.read(tmp_path, exclude_edge=False)
    assert len(caught) == 1
