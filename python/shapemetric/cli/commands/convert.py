"""``shapemetric convert``: any input to TPS, CSV, npz or GeoJSON."""

import argparse
import sys
from pathlib import Path

from shapemetric.cli.destinations import SHAPE_FORMATS
from shapemetric.cli.flags import Subparsers
from shapemetric.cli.inputs import add_input_options, add_inputs, read_inputs
from shapemetric.cli.output import is_standard_output


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "convert",
        help="write shapes as TPS, CSV, npz or GeoJSON",
        description="Write the shapes, with their names, labels and metadata, in the format that "
        "the output's suffix names.",
    )
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="FILE",
        help=".tps, .csv, .tsv, .npz or .geojson",
    )
    parser.add_argument(
        "--output-layout",
        choices=["wide", "long"],
        help="a row per shape, or per point (default: wide if the point counts are equal)",
    )
    add_input_options(parser)
    parser.set_defaults(run=run, writes=SHAPE_FORMATS, writes_shapes=True, as_written=True)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.io.tables.exporting import write_table
    from shapemetric.io.writing import check_suffix, write

    output, layout = arguments.output, arguments.output_layout
    if is_standard_output(output):
        write_table(sys.stdout, read_inputs(arguments.inputs, arguments), layout, ",")
        return
    check_suffix(output, layout)
    write(output, read_inputs(arguments.inputs, arguments), layout=layout)
