import numpy as np
import pytest

TRIANGLE = [[1.5, 2], [3, 4], [5, 7]]
ROWS = "1.5 2\n3 4\n5 7\n"
CURVED = f"LM=3\n{ROWS}CURVES=2\nPOINTS=2\n1 1\n2 2\nPOINTS=1\n3 3\nID=a\nSCALE=2\n"


@pytest.mark.parametrize(
    "text",
    [
        f"LM=3\n{ROWS}ID=a \n",
        f"LM=3\n{ROWS}ID=a\n".replace("\n", "\r"),
        f"LM=3\n{ROWS}ID=a\n".replace("\n", "\r\r\n") + "\x1a",
        f"# made in R\n\nlm = 3\ta\n{ROWS}",
        "LM=3\n1,5 2,0\n3 4\n5 7\nID=a",
        "LM=3,\n1.5,2\n3,4\n5,7\nID=a,\n",
        "LM=3\n\n 1.5e+000\t2.\n.3E1  4\n5 7\nID=a",
        f'LM=3\n{ROWS}"IMAGE=C:\\my wings\\a.JPG"\nID=0\n',
        "LM=3\n3 4\n6 8\n10 14\nSCALE=0,5\nCOMMENT=LM=2\nID=a\n",
    ],
)
@pytest.mark.parametrize("name", ["wings.TPS", "wings.txt"])
def test_spellings_of_one_record(read_text, name, text):
    shapes = read_text(name, text)
    assert (shapes.to_array().tolist(), shapes.names) == ([TRIANGLE], ["a"])
    assert shapes.kind == "landmarks"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read_text, encoding):
    assert read_text("a.tps", f"LM=3\n{ROWS}ID=São", encoding).names == ["São"]


def test_the_rows_give_the_dimension_and_all_keys_are_kept(read_text):
    shapes = read_text("a.tps", "LM=1\n1 2 3\nSITE=a=b\nID=007\nLM3=1\n4 5 6\nID=007\n")
    assert (shapes.shape, shapes.names) == ((2, 1, 3), ["007", "007"])
    assert shapes.metadata["site"].tolist() == ["a=b", None]


def test_stray_lines_are_reported_and_are_not_points(read_text):
    with pytest.warns(UserWarning, match="line 6, '0'"):
        assert read_text("a.tps", f"LM=3\n{ROWS}IMAGE=a\n0\nLM=3\n{ROWS}").shape == (2, 3, 2)


def test_each_record_has_its_own_scale(read_text):
    text = f"LM=3\n{ROWS}SCALE=2\nLM=1\nNA NA\nSCALE=0\nLM=3\n{ROWS}SCALE=9\nSCALE=4\n"
    with pytest.warns(UserWarning, match="last of several SCALE"):
        shapes, raw = read_text("a.tps", text), read_text("a.tps", text, scale=False)
    assert [shapes[0][0, 0], shapes[2][0, 0], raw[2][0, 0]] == [3, 6, 1.5]
    np.testing.assert_array_equal(shapes.metadata["scale"], [2, np.nan, 4])


def test_scales_on_some_records_are_not_applied(read_text):
    text = f"LM=3\n{ROWS}SCALE=2\nLM=3\n{ROWS}ID=bare\nSCALE=\n"
    with pytest.warns(UserWarning, match="none was scaled: 'bare'"):
        assert read_text("a.tps", text)[0].tolist() == TRIANGLE
    with pytest.raises(ValueError, match="line 6: 1 of 2 records have no SCALE"):
        read_text("a.tps", text, scale=True)


def test_a_factor_replaces_the_scale_and_y_can_be_flipped(read_text):
    assert read_text("a.tps", CURVED, scale=10, flip_y=True)[0][0].tolist() == [15, -20]


def test_minus_one_is_missing_unless_other_values_are_negative(read_text):
    text = "LM=2\n-1 -1\n{} 2\nSCALE=3\n"
    with pytest.warns(UserWarning, match="-1 were read as missing"):
        assert np.isnan(read_text("a.tps", text.format(1))[0][0]).all()
    assert read_text("a.tps", text.format(1), missing=False)[0][0].tolist() == [-3, -3]
    assert read_text("a.tps", text.format(-5))[0][0].tolist() == [-3, -3]
    assert np.isnan(read_text("a.tps", text.format(-5), missing=-1)[0][0]).all()


def test_curves(read_text):
    assert read_text("a.tps", CURVED).shape == (1, 3, 2)
    assert read_text("a.tps", CURVED, curves="appended").shape == (1, 6, 2)
    assert read_text("a.tps", CURVED, curves="joined")[0].tolist() == [[2, 2], [4, 4], [6, 6]]
    separate = read_text("a.tps", CURVED, curves="separate")
    assert (separate.names, separate.kind, len(separate[1])) == (["a_1", "a_2"], "curves", 1)
    outline = read_text("a.tps", f"LM=0\nOUTLINES=1\nPOINTS=3\n{ROWS}")
    assert (outline[0].tolist(), outline.kind) == (TRIANGLE, "outlines")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"LM=4\n{ROWS}ID=a", "line 1: declares 4 points but 3 follow"),
        (f"LM=1000000000\n{ROWS}", "line 1: declares 1000000000 points"),
        (f"LM=-3\n{ROWS}", "line 1: the number of points"),
        (f"LM=0\nCURVES=2\nPOINTS=3\n{ROWS}", "line 1: the record declares 2 curves"),
        ("LM=3\n1 2\n3 4 5\n6 7", "line 3: expected 2 coordinates"),
        ("LM=2\n1 2\n3 4o", "line 3: '4o' is not"),
        ("LM=2\n1 2\n3 1e999", "line 3: '1e999' is not"),
        (f"LM=3\n{ROWS}SCALE=-1", "line 5: SCALE is negative"),
        ("LM=0\nOUTLINES=1\nCHAIN=4\n0 1 2 3", "line 3: chain-coded"),
        ("LM=0\nOUTLINES=1\nRADII=2\n1 2", "line 3: radial"),
    ],
)
def test_refusals_name_the_file_and_line(read_text, text, message):
    with pytest.raises(ValueError, match=f"a.tps, {message}"):
        read_text("a.tps", text)


@pytest.mark.parametrize("key", ["ID", "IMAGE"])
def test_names_above_their_records(read_text, key):
    text = "".join(f"{key}={name}\nLM=3\n{ROWS}" for name in "abc")
    assert read_text("a.tps", text).names == ["a", "b", "c"]


def test_minus_one_is_missing_among_superimposed_points(read_text):
    with pytest.warns(UserWarning, match="read as missing"):
        shapes = read_text("a.tps", "LM=4\n-0.5 -0.3\n-1 -1\n0.5 -0.3\n0 0.6\n")
    assert np.isnan(shapes[0]).any(axis=1).tolist() == [False, True, False, False]
