"""What the programs' own source and files showed, each on a fixture that imitates it."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.spatial import KDTree

import shapemetric
from shapemetric.io.formats.mesh import read_mesh
from shapemetric.io.newick import parse_trees

pytestmark = pytest.mark.filterwarnings("error")

OLD_STEREOMORPH = """<shapes>
\t<image.name>cup.jpg</image.name>
\t<scaling asnumeric=TRUE >0.5</scaling>
\t<scaling.units>cm</scaling.units>
\t<landmarks.scaled type=matrix rownames=TRUE as.numeric=TRUE>
\t\trim 1\t1\t-2
\t\tfoot\t3\t-4
\t</landmarks.scaled>
\t<checker.pixel type=matrix rownames=FALSE as.numeric=TRUE>
\t\t7\t8
\t</checker.pixel>
</shapes>"""


@pytest.mark.parametrize(("written", "unit"), [("cm", "cm"), ("undefined", None)])
def test_stereomorph_without_types_and_sizes(read_text, written, unit):
    shapes = read_text("a.txt", OLD_STEREOMORPH.replace(">cm", f">{written}"))
    assert shapes[0].tolist() == [[1, -2], [3, -4]]
    assert (shapes.point_names, shapes.unit) == (["rim 1", "foot"], unit)


def test_slicer_3_wrote_ras(read_text):
    text = "# Fiducial List file a.fcsv\n# columns = label,x,y,z,sel,vis\ntip,1,2,3,1,1\n"
    assert read_text("a.fcsv", text)[0].tolist() == [[-1, -2, 3]]


@pytest.mark.parametrize("end", ["3", "3,0", "3,0,,,"])
def test_a_point_that_slicer_skipped_stays_missing_in_a_padded_row(read_text, end):
    row = "a,1,2,3,0,0,0,1,1,1,1,tip,,,"
    shapes = read_text("a.fcsv", f"# CoordinateSystem = LPS\n{row}2,0\n{row}{end}\n")
    assert np.isnan(shapes[0]).all(axis=1).tolist() == [False, True]


def test_markups_in_nanometres_and_without_a_position(read_text):
    markup = {"coordinateUnits": "nm", "controlPoints": [{"position": [1e6, 0, 2e6]}, {}]}
    with pytest.warns(UserWarning, match="point 2 has no position"):
        shapes = read_text("a.mrk.json", json.dumps({"markups": [markup]}))
    np.testing.assert_array_equal(shapes[0], [[1, 0, 2], [np.nan] * 3])


def test_avizo_states_its_unit(read_text):
    text = (
        '# Avizo 3D ASCII 3.0\ndefine Markers 1\nParameters {\nUnits {\nCoordinates "nm"\n}\n}\n'
        "Markers { float[3] Coordinates } @1\n@1\n1 2 3\n"
    )
    assert read_text("a.landmarkAscii", text).unit == "nm"


def test_a_set_of_amira_that_was_never_placed_is_no_specimen(read_text):
    sets = "Markers { float[3] Coordinates } @1\nMarkers { float[3] Coordinates2 } @2\n"
    text = f"# AmiraMesh 3D ASCII 2.0\ndefine Markers 1\n{sets}@1\n1 2 3\n@2\n0 0 0\n"
    with pytest.warns(UserWarning, match="skipped 1 set of only zeros"):
        assert read_text("a.am", text).to_array().tolist() == [[[1, 2, 3]]]
    with pytest.raises(ValueError, match=r"binary Amira file; save"):
        read_text("a.am", "# AmiraMesh BINARY-LITTLE-ENDIAN 2.1\n\0\0")


def test_morpho_names_points_in_2d_too(read_text):
    shapes = read_text("a.pts", "Version 1.0\n2\ntip 1 2\nbase 3 4\n")
    assert (shapes[0].tolist(), shapes.point_names) == ([[1, 2], [3, 4]], ["tip", "base"])


def coco(segmentation, **category):
    entry = {"image_id": 1, "category_id": 1, "keypoints": [1, 2, 2, 3, 4, 1]}
    annotations = [entry | {"segmentation": segmentation}]
    return json.dumps({"annotations": annotations, "categories": [{"id": 1} | category]})


@pytest.mark.parametrize("segmentation", [[[]], [[0, 0, 0, 3, 0, 6, 5, 6, 5, 0]]])
def test_a_box_in_the_place_of_a_coco_outline_leaves_the_keypoints(read_text, segmentation):
    assert read_text("a.json", coco(segmentation))[0].tolist() == [[1, -2], [3, -4]]


def test_coco_keypoints_beside_an_outline_can_be_chosen(read_text):
    text = coco([[0, 0, 0, 6, 5, 6]], keypoints=["ear", "paw"], skeleton=[[1, 2]])
    with pytest.warns(UserWarning, match=r"keypoints=\(2, 3\)"):
        assert read_text("a.json", text).kind == "outlines"
    shapes = read_text("a.json", text, keypoints=(2, 3))
    assert (shapes[0].tolist(), shapes.links.tolist()) == ([[1, -2], [3, -4]], [[0, 1]])


def test_a_coco_category_that_was_copied_from_another_data_set(read_text):
    with pytest.warns(UserWarning, match="none was named|skeleton links more"):
        shapes = read_text("a.json", coco([], keypoints=list("abc"), skeleton=[[1, 3]]))
    assert (shapes.shape, shapes.point_names, shapes.links) == ((1, 2, 2), None, None)


@pytest.mark.parametrize("form", ["%f", "%.18e"])
def test_yolo_labels_that_numpy_saved(tmp_path, form):
    np.savetxt(tmp_path / "a.txt", [[3, 0.5, 0.5, 1, 1, 0.25, 0.5, 2, 0.75, 0.25, 1]], form)
    shapes = shapemetric.read(tmp_path / "a.txt", image_size=(8, 4))
    assert (shapes[0].tolist(), shapes.labels.tolist()) == ([[2, -2], [6, -1]], ["3"])


def test_early_qupath_gives_types_as_ids_and_calls_children_so(read_text):
    def feature(kind, side, **properties):
        geometry = {"type": "Polygon", "coordinates": [[[0, 0], [side, 0], [0, side], [0, 0]]]}
        return {"id": f"Path{kind}Object", "geometry": geometry, "properties": properties}

    text = json.dumps([feature("Annotation", 900, children=[feature("Cell", 9)], isLocked=False)])
    with pytest.warns(UserWarning, match="mixes objects"):
        shapes = read_text("a.json", text)
    assert shapes.metadata["object_type"].tolist() == ["annotation", "cell"]


def test_morphologika_applies_the_scales_that_modan_adds(read_text):
    def read(rows, scales, **options):
        head = "[individuals]\n2\n[landmarks]\n2\n[dimensions]\n2\n[labels]\n\n[labelvalues]\n\n"
        return read_text("a.txt", f"{head}[rawpoints]\n{rows}[pixelspermm]\n{scales}", **options)

    pixels = "10\t20\nNone\tNone\n40\t80\n8\t4\n"
    shapes = read(pixels, "10\n40\n")
    np.testing.assert_allclose(shapes.to_array(), [[[1, 2], [np.nan] * 2], [[1, 2], [0.2, 0.1]]])
    assert shapes.unit == "mm"
    assert read(pixels, "10\n40\n", scale=False)[1][0].tolist() == [40, 80]
    with pytest.warns(UserWarning, match="in form but not in size"):
        assert read(pixels, "10\n-1\n")[0][0].tolist() == [10, 20]
    superimposed = read("-0.5\t0.5\n0.5\t-0.5\n-0.7\t0.1\n0.7\t-0.1\n", "10\n40\n")
    assert superimposed[0][0].tolist() == [-0.5, 0.5]


def test_files_of_other_numbers_are_no_specimens_of_a_folder(tmp_path):
    (tmp_path / "wings.nts").write_text("1 1 6 0\n0 0 1.5 0 0 1\n")
    (tmp_path / "sizes.nts").write_text('" Centroid size\n1 2L 1 0\na b\n1.5\n2.5\n')
    (tmp_path / "anova.csv").write_text(",SS,MS,Rsq,F,Z,P\nsex,1.5,2,3,4,5,6\nage,1,2,3,4,5,7\n")
    (tmp_path / "links.csv").write_text(",V1,V2\nface,1,3\nface,2,2\njaw,2,3\njaw,1,2\n")
    with pytest.warns(UserWarning, match="skipped 3 files"):
        assert shapemetric.read(tmp_path, dim=2).names == ["wings"]
    for name in "upper.csv", "lower.csv":
        (tmp_path / name).write_text("1,3\n1,2\n")
    with pytest.raises(ValueError, match=r"lower\.csv.*sliders or links"):
        shapemetric.read(tmp_path, dim=2)


@pytest.mark.parametrize(
    "header",
    [
        "ImageNumber,ObjectNumber,Location_Center_X,Location_Center_Y,Location_Center_Z",
        "ObjectNumber,AreaShape_Center_X,AreaShape_Center_Y,Location_Center_X,Location_Center_Y",
        "Well,Site,Count,Mean_Cells_Location_Center_X,Mean_Cells_Location_Center_Y",
        "ImageNumber,Metadata_BinningX,Metadata_BinningY,Metadata_PositionX,Metadata_PositionY",
        " ,Area,Mean,X,Y",
        " ,XM,YM,FeretX,FeretY",
        " ,BX,BY,Width,Height",
        "cell,area,length,centroid_x,centroid_y",
    ],
)
def test_the_centres_of_measured_objects_are_no_shape(read_text, header):
    with pytest.raises(ValueError, match="table of measurements"):
        read_text("a.csv", f"{header}\n1,20,3,4,5\n2,30,5,6,7\n3,40,1,1,2\n")


def test_the_points_that_imagej_measured_are_a_shape(read_text):
    shapes = read_text("a.csv", " ,Area,X,Y\n1,0,4,5\n2,0,6,7\n3,0,1,2\n")
    assert shapes[0].tolist() == [[4, 5], [6, 7], [1, 2]]


def test_deeplabcut_of_one_animal(read_text):
    text = "scorer,,,s,s,s,s\nbodyparts,,,ear,ear,tail,tail\ncoords,,,x,y,x,y\n"
    shapes = read_text("a.csv", f"{text}data,film,0.png,1,2,3,4\ndata,film,1.png,5,6,7,8\n")
    assert (shapes.names, shapes.point_names) == (["0.png", "1.png"], ["ear", "tail"])
    text = "bodyparts,ear,ear,ear,tail,tail,tail\ncoords,x,y,likelihood,x,y,likelihood\n"
    shapes = read_text("a.csv", f"{text}0,1,2,0.9,3,4,0.5\n")
    assert shapes[0].tolist() == [[1, 2], [3, 4]]
    assert shapes.metadata["tail_likelihood"].tolist() == [0.5]


def test_a_header_of_names_above_one_of_numbers(read_text):
    shapes = read_text("a.csv", "ID,Xbas,Ybas,Xnas,Ynas\nID,X1,Y1,X2,Y2\na,1,2,3,4\n")
    assert shapes.point_names == ["bas", "nas"]


def test_remarks_beside_a_specimen_per_column(read_text):
    with pytest.warns(UserWarning, match="skipped the columns of text 'notes'"):
        shapes = read_text("a.csv", "Name,a,notes,b\nX1,1,worn,5\nY1,2,,6\nX2,3,,7\nY2,4,ok,8\n")
    assert (shapes.names, shapes[1].tolist()) == (["a", "b"], [[5, 6], [7, 8]])


def test_a_name_that_is_spelled_in_two_ways_does_not_split_a_specimen(read_text):
    text = "id,lm,x,y\nAB,1,0,0\nab,2,1,0\nab,3,0,1\n"
    with pytest.raises(ValueError, match="line 3: 'ab' and 'AB' share"):
        read_text("a.csv", text)
    assert read_text("a.csv", f"{text}AB,2,5,5\n").names == ["AB", "ab"]


def test_a_null_class_is_no_label(read_text):
    ring = [[0, 0], [900, 0], [0, 900]]
    feature = {"geometry": {"type": "Polygon", "coordinates": [ring]}}
    feature["properties"] = {"classification": {"name": None}}
    for document in (feature, {"imagePath": "a", "shapes": [{"label": None, "points": ring}]}):
        assert read_text("a.json", json.dumps(document)).labels is None


def test_an_empty_file_is_refused_without_a_log(read_text, caplog):
    with pytest.raises(ValueError, match="is empty"):
        read_text("a.txt", "")
    assert not caplog.records


def test_an_obj_file_in_utf_16(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", encoding="utf-16")
    assert read_mesh(tmp_path / "a.obj")[1].tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("text", "tips"),
    [
        ("[!From a database]\n#NEXUS\nbegin trees; tree a = (x:1,y:1); end;", ["x", "y"]),
        ("[!From a database]\nBEGIN TREES; TREE a = (x:1,y:1); END;", ["x", "y"]),
        ("#NEXUS taxlabels x y; tree a = (1,2);", ["x", "y"]),
        ("#NEXUS taxlabels x y; taxlabels u v; tree a = (1,2);", ["1", "2"]),
    ],
)
def test_nexus(text, tips):
    assert next(parse_trees(text)).labels[1:] == tips


CELLS = np.zeros((24, 32), np.uint8)
CELLS[2:10, 2:12], CELLS[12:22, 16:28] = 1, 3


@pytest.mark.parametrize(("written", "unit"), [("\\u00C5", "angstrom"), ("\\u00B5m", "um")])
def test_imagej_escapes_its_units(tmp_path, written, unit):
    tifffile.imwrite(tmp_path / "a.tif", CELLS, imagej=True, metadata={"unit": written})
    assert shapemetric.read(tmp_path / "a.tif").unit == unit


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_labels_of_four_bits(tmp_path, photometric):
    packed = CELLS[:, ::2] << 4 | CELLS[:, 1::2]
    tifffile.imwrite(tmp_path / "a.tif", packed, photometric=photometric, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["ImageWidth"].overwrite(32)
        tiff.pages.first.tags["BitsPerSample"].overwrite(4)
    shapes = shapemetric.read(tmp_path / "a.tif")
    assert (shapes.names, shapes.metadata["area"].tolist()) == (["a_1", "a_3"], [80, 120])


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_labels_on_a_white_ground_keep_their_numbers(tmp_path, name):
    numbers = [9, 4, 30, 2, 17]
    labels = np.pad(np.kron([[*numbers, 0]], np.pad(np.ones((6, 6)), 2)), 2).astype(np.uint8)
    palette = np.random.default_rng(0).integers(0, 250, (256, 3), np.uint8)
    palette[0] = 255
    image = Image.fromarray(labels)
    image.putpalette(palette.ravel().tolist())
    image.save(tmp_path / name, description="ImageJ=1.54u\n")
    shapes = shapemetric.read(tmp_path / name)
    from_left = np.argsort(shapes.sources["position_x"])
    assert shapes.metadata["object"][from_left].tolist() == numbers


def test_cells_in_few_slices_do_not_hide_that_a_stack_is_a_volume():
    labels = np.zeros((5, 40, 90), np.uint8)
    for z, radius in enumerate([6, 11, 15, 12, 7]):
        labels[z, 20 - radius : 20 + radius, 20 - radius : 20 + radius] = 1
    labels[:2, 5:12, 50:57], labels[3:, 20:27, 70:77] = 2, 3
    with pytest.warns(UserWarning, match="read as a volume"):
        assert sorted(shapemetric.from_masks(labels).metadata["area"]) == [49, 49, 900]


def test_packed_cells_in_slices_that_lie_far_apart_are_each_read_once(tmp_path):
    rng, voxels = np.random.default_rng(0), np.moveaxis(np.mgrid[:42, :60, :60], 0, -1)
    centres = rng.permutation(voxels[7::13, 10::13, 10::13].reshape(-1, 3)) + rng.normal(
        0, 1, (48, 3)
    )
    distances, nearest = KDTree(centres).query(voxels[::6])
    labels = np.where(distances < 6.5, nearest + 1, 0).astype(np.uint8)
    described = "ImageJ=1.54u\nspacing=3.0\n"
    tifffile.imwrite(tmp_path / "a.tif", labels, description=described, metadata=None)
    with pytest.warns(UserWarning, match="read as a volume"):
        shapes = shapemetric.read(tmp_path / "a.tif", exclude_edge=False)
    assert sorted(shapes.metadata["object"]) == list(range(1, 49))


def test_an_ome_volume_in_several_files(tmp_path):
    blocks = "".join(f'<TiffData FirstZ="{z}" IFD="0"><UUID>{z}</UUID></TiffData>' for z in "01")
    pixels = f'<Pixels SizeZ="2" PhysicalSizeX="0.5" PhysicalSizeY="0.5">{blocks}</Pixels>'
    (tmp_path / "set.companion.ome").write_text(f"<OME><Image>{pixels}</Image></OME>")
    paths = [tmp_path / f"{z}.ome.tif" for z in range(2)]
    for z, path in enumerate(paths):
        pointer = f'<OME UUID="{z}"><BinaryOnly MetadataFile="set.companion.ome"/></OME>'
        Image.fromarray(np.roll(CELLS, z, axis=1)).save(path, description=pointer)
    with pytest.raises(ValueError, match=r"others are in other files.*stack='pages'"):
        shapemetric.read(paths)
    shapes = shapemetric.read(paths, stack="pages")
    assert (shapes.unit, shapes.metadata["z"].tolist()) == ("um", [0, 0, 1, 1])
    assert shapes.sources["pixel_width"].tolist() == [0.5] * 4
