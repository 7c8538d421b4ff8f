"""The sections that a study's design calls for, and the figures as files."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from scipy.spatial.transform import Rotation

import shapemetric as sm
from shapemetric import plot
from shapemetric.cli import main
from shapemetric.plot.arrangement import pieces
from shapemetric.plot.views import view_of
from shapemetric.report.analysis import Analysis
from tests.report.pages import wings

PLAIN = sm.ProcrustesMetric()
SKULL = np.array(
    [[0, 1, 0], [0, -1, 3], [0, 0, -4], [2, 0.5, 1], [-2, 0.5, 1], [3, -0.7, -2], [-3, -0.7, -2]]
)


def skulls(count):
    return SKULL + np.random.default_rng(0).normal(0, 0.05, (count, 7, 3))


def test_size_comes_from_the_column_of_aligned_shapes_and_is_tested_by_units(report):
    points, labels = wings(48)
    wells = np.arange(48) % 8
    sizes = np.random.default_rng(1).uniform(10, 20, 8)[wells] + np.arange(48) / 100
    aligned, columns = np.asarray(PLAIN.mean(points).aligned), {"well": wells, "size": sizes}
    page = report(aligned, labels, metadata=columns)

    assert page.rows["size"][1][2].startswith(f"{np.median(sizes[::2]):.3g} (")
    fit = sm.linear_model(
        None, np.log(sizes), "label", {"label": labels}, units=wells, random_state=0
    )
    assert float(page.rows["size"][4][-1]) == pytest.approx(fit.table["p"].iloc[0], rel=1e-3)
    assert "8 whole 'well'" in page.text["size"]
    assert "median of one value of well" in page.text["size"]
    assert "allometry cannot be seen" in report(aligned, labels).text["size"]


def test_the_kernel_takes_that_size_too():
    codes = np.arange(40) % 2
    aligned = np.asarray(PLAIN.mean(wings(40, classes=1)[0]).aligned)
    shapes = sm.Shapes(aligned, labels=codes, metadata={"size": 1.0 + codes}, kind="landmarks")
    model = sm.ShapeClassifier(PLAIN, rule="kernel", use_size=True).fit(shapes[:20])
    assert model.score(shapes[20:]) == model.score(shapes[20:22]) == 1
    assert sm.evaluate(PLAIN, shapes, methods="mean")["accuracy"].iloc[-1] == 1


def test_a_tree_adds_its_signal(report, tmp_path):
    newick = "(((a:1,b:1):1,(c:1,d:1):1):1,((e:1,f:1):1,(g:1,h:1):1):1);"
    (tmp_path / "tree.nwk").write_text(newick)
    points, labels = wings(8)
    page = report(points, labels, "--tree", str(tmp_path / "tree.nwk"), names=list("abcdefgh"))
    signal = sm.phylogenetic_signal(PLAIN, sm.Shapes(points, names=list("abcdefgh")), newick)
    assert page.rows["phylogeny"][1][0] == f"{signal.k:.4g}"
    assert len(page.pictures["phylogeny"]) == 1
    assert "on a tree" in page.text["model"]


def test_pairs_modules_and_classes_add_their_tables(report, tmp_path):
    (tmp_path / "pairs.csv").write_text("4,5\n6,7\n")
    (tmp_path / "modules.csv").write_text("a\na\nb\na\na\nb\nb\n")
    flags = [f"--{name}={tmp_path / name}.csv" for name in ("pairs", "modules")]
    page = report(skulls(20), ["x", "y"] * 10, *flags)

    sides = sm.symmetry(PLAIN, skulls(20), pairs=[[3, 4], [5, 6]])
    assert page.rows["symmetry"][2][:3] == ["side", *(f"{v:.4g}" for v in sides.table.iloc[1, :2])]
    modules = list("aabaabb")
    assert page.rows["modules"][1][0] == f"{sm.modularity(PLAIN, sides.symmetric, modules).cr:.4g}"
    assert page.rows["modules"][3][0] == f"{sm.integration(PLAIN, sides.symmetric, modules).r:.4g}"
    fit = sm.linear_model(PLAIN, sides.symmetric, "g", {"g": ["x", "y"] * 10})
    assert page.rows["disparity"][1][2] == f"{fit.disparity('g')['variance'].iloc[0]:.4g}"


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_each_figure_is_saved(report, tmp_path, suffix, start):
    labels, folder = ["../a", "..a"] * 4, tmp_path / "figures"
    page = report(wings(8)[0], labels, "--figures", str(folder), "--figure-format", suffix)
    files = list(folder.iterdir())
    assert len(files) == sum(map(len, page.pictures.values()))
    assert all(file.read_bytes().startswith(start) for file in files)
    assert folder / f"morphospace.{suffix}" in files


def test_figures_are_not_saved_among_the_input(tmp_path, capsys):
    sm.write(tmp_path / "in.csv", sm.Shapes(wings(4)[0]))
    assert main(["report", str(tmp_path), "-o", "-", "--figures", str(tmp_path / "new")]) != 0
    assert "among the input" in capsys.readouterr().err


def test_every_picture_has_the_pose_of_most_shapes():
    points = wings(9)[0]
    points[0] *= -1  # The mean takes the first shape's pose.
    analysis = Analysis(sm.Shapes(points, kind="landmarks"), PLAIN)
    other = PLAIN.mean(points[1:] @ [[0, 1], [-1, 0]]).points
    shown = [(shape, analysis.view) for shape in (analysis.mean, *analysis.laid_on_mean([0, 1]))]
    for shape, view in *shown, (other, analysis.view_of(other)):
        x, y = (shape @ view_of(shape, view).T).T
        assert (x.argmax(), y.argmax()) == (3, 1)


def test_changes_in_3d_are_wireframes_from_three_sides():
    turn = Rotation.from_rotvec([1, 2, 3]).as_matrix()
    narrow = SKULL * [0.2, 1, 1] @ turn
    seen = narrow @ view_of(narrow, "side").T
    np.testing.assert_allclose(seen[[3, 5], :2], seen[[4, 6], :2], atol=1e-9)

    pca = sm.ShapePCA(PLAIN).fit(skulls(10))
    wired, bare = plot.modes(pca, 1), plot.modes(pca, 1, links=[])
    assert [text.get_text().split()[-1] for text in wired.texts] == [
        "SD",
        "SD",
        "top",
        "side",
        "end",
    ]
    counts = [sum(isinstance(c, LineCollection) for c in ax.collections) for ax in (wired, bare)]
    assert counts == [18, 6]  # Each cell has stalks, and the links of its two shapes.
    plt.close("all")


def test_modules_are_tested_on_one_shape_per_replicate(report, tmp_path):
    (tmp_path / "modules.csv").write_text("a\na\nb\na\na\nb\nb\n")
    animals = np.arange(40) // 4
    photos = skulls(10)[animals] + np.random.default_rng(0).normal(0, 0.002, (40, 7, 3))
    flags = "--modules", str(tmp_path / "modules.csv"), "--skip-bad"
    page = report(photos, None, *flags, metadata={"individual": animals})

    means = sm.group_means(PLAIN, photos, animals)
    tied = sm.integration(PLAIN, means, list("aabaabb"), random_state=0)
    assert page.rows["modules"][3][:3] == [f"{value:.4g}" for value in (tied.r, tied.z, tied.p)]
    assert "--skip-bad" in page.text["settings"]


def test_turned_shapes_keep_their_holes_without_a_notice(recwarn):
    letters = sm.datasets.make_letters("P")[:4]
    turned = Analysis(letters, sm.RegionMetric()).laid_on_mean([0, 1])
    assert [len(pieces(shape)) for shape in turned] == [2, 2]
    assert not [one for one in recwarn if "left behind" in str(one.message)]
