"""``shapemetric fourier``: elliptic Fourier coefficients, and harmonic power."""

import argparse

from shapemetric.cli.flags import Subparsers, add_jobs_option, show_progress
from shapemetric.cli.inputs import add_input_options, add_inputs, read_inputs
from shapemetric.cli.output import add_table_option, write_columns
from shapemetric.metrics.fourier import FourierMetric
from shapemetric.shapes.columns import side_by_side


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "fourier",
        help="write the elliptic Fourier coefficients of outlines",
        description="Print each outline's name and metadata, and its coefficients a, b, c and d "
        "for each harmonic, laid over the mean outline.",
    )
    add_inputs(parser)
    add_table_option(parser)
    parser.add_argument(
        "--harmonics", type=int, default=32, metavar="N", help="how many (default: 32)"
    )
    parser.add_argument(
        "--power", action="store_true", help="print each harmonic's share of the power instead"
    )
    parser.add_argument(
        "--no-rotation",
        dest="rotation",
        action="store_false",
        help="a turned outline is another shape",
    )
    parser.add_argument(
        "--align-as", choices=["momocs"], help="normalise each outline by its own first ellipse"
    )
    parser.add_argument("--reflection", action="store_true", help="mirror images are the same")
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metric = FourierMetric(
        arguments.harmonics, rotation=arguments.rotation, reflection=arguments.reflection
    )
    shapes = read_inputs(arguments.inputs, arguments)
    if shapes.kind in ("curves", "curve_sets"):
        raise ValueError("Fourier analysis needs closed outlines, and these curves are open")
    if arguments.power:
        power = metric.harmonic_power(shapes, n_jobs=arguments.jobs)
        write_columns(power.reset_index(), arguments.output)
        return
    table = metric.coefficients(
        shapes,
        first_ellipse=bool(arguments.align_as),
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    coefficients = {name: table[name].to_numpy() for name in table.columns}
    write_columns(side_by_side(shapes.columns, coefficients), arguments.output)
