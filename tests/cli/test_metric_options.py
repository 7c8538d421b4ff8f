import argparse

import pytest

from shapemetric import ElasticMetric, Shapes
from shapemetric.cli.flags import add_metric_options, metric_from
from shapemetric.metrics.face import FaceMetric


def chosen(flags, kind):
    parser = argparse.ArgumentParser()
    add_metric_options(parser)
    triangle = [[0, 0], [1, 0], [0, 1]]
    return metric_from(parser.parse_args(flags.split()), Shapes([triangle], kind=kind))


def test_flags_reach_the_metric():
    expected = ElasticMetric(closed=True, effort="thorough", sampling="farthest")
    assert chosen("--effort thorough --sampling farthest", "outlines") == expected
    assert chosen("--metric face", None) == FaceMetric()


@pytest.mark.parametrize(
    ("flags", "kind", "message"),
    [
        ("--effort thorough", "landmarks", "need --metric elastic"),
        ("--no-rotation", "landmarks", "need --metric elastic"),
        ("--metric face --open", None, "need --metric elastic"),
        ("--metric face --reflection", None, "does not take --reflection"),
        ("--metric face", "outlines", "needs 3D face scans"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(flags, kind, message):
    with pytest.raises(ValueError, match=message):
        chosen(flags, kind)
