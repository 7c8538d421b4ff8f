"""How often each test rejects a true hypothesis at the 5% level, by simulation.

Every design is unbalanced, the noise has heavy tails, and the other terms have real effects.
"""

import warnings

import common
import numpy as np
import pandas as pd

from shapemetric import ProcrustesMetric, linear_model, symmetry, two_block_pls

OPTIONS = {"n_permutations": 99, "n_jobs": 1}
HEAD = np.array([[0, 3], [0, -2], [-1, 2], [1, 2], [-2, 0], [2, 0], [-1, -1], [1, -1]])


def noise(rng, count):
    return rng.standard_t(4, (count, 6)) / np.arange(1, 7)


def p_of(values, formula, data, term, **options):
    return linear_model(None, values, formula, data, **OPTIONS, **options).table.loc[term, "p"]


def specimens(rng):
    """Cells of 12, 3, 4 and 9 specimens, in which size depends on both factors."""
    a, b = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [12, 3, 4, 9], axis=0).T
    x = a + b + rng.normal(size=28)
    data = pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "x": x})
    values = noise(rng, 28) + np.outer(2 * a + x, rng.normal(size=6))
    drug = np.repeat(["control", "inert", "strong"], [14, 4, 10])
    treated = noise(rng, 28) + 10 * (drug == "strong")[:, None]
    fit = linear_model(None, treated, "drug", {"drug": drug}, **OPTIONS)
    return {
        "factor after a covariate and a factor, type 1": p_of(values, "x + a + b", data, "b"),
        "factor, type 2": p_of(values, "x + b * a", data, "b", ss_type=2),
        "factor, type 3": p_of(values, "x + b * a", data, "b", ss_type=3),
        "interaction": p_of(values, "x + a * b", data, "a:b"),
        "a drug against the control, beside a strong one": fit.pairwise("drug", "control")["p"][0],
        "two-block PLS": two_block_pls(None, noise(rng, 28), noise(rng, 28), **OPTIONS).p,
    }


def wells(rng):
    """Wells of 10 to 100 cells, with an offset and a slope of their own."""
    drug = np.repeat(["control", "inert", "strong"], [7, 3, 4])
    well = np.repeat(np.arange(14), rng.integers(10, 100, 14))
    x = rng.normal(size=len(well))
    values = (
        0.5 * noise(rng, 14)[well] + noise(rng, len(well)) + 0.3 * x[:, None] * noise(rng, 14)[well]
    )
    data = pd.DataFrame({"drug": drug[well], "well": well, "x": x})
    two = well < 10
    table = linear_model(None, values[two], "x * drug", data[two], units="well", **OPTIONS).table
    treated = values + 5 * (drug[well] == "strong")[:, None]
    fit = linear_model(None, treated, "drug", data, units="well", **OPTIONS)
    thinned = two & ((well < 7) | (np.arange(len(well)) - np.searchsorted(well, well) < 5))
    return {
        "drug, shuffling cells": p_of(values[two], "drug", data[two], "drug"),
        "drug, shuffling wells": p_of(values[two], "drug", data[two], "drug", units="well"),
        "drug after size, shuffling wells": table.loc["drug", "p"],
        "size, which varies within wells": table.loc["x", "p"],
        "size:drug": table.loc["x:drug", "p"],
        "a drug against the control, by wells": fit.pairwise("drug", "control")["p"][0],
        "drug that leaves 5 cells per well": p_of(
            values[thinned], "drug", data[thinned], "drug", units="well"
        ),
    }


def sides(rng):
    """Twelve heads, measured twice, with nothing but measurement error."""
    heads = HEAD + 0.02 * rng.standard_t(4, (24, 8, 2))
    pairs, who = [[2, 3], [4, 5], [6, 7]], np.arange(24) // 2
    table = symmetry(ProcrustesMetric(), heads, who, pairs=pairs, **OPTIONS).table
    return {f"symmetry: {term}": p for term, p in table["p"].dropna().items()}


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    rng, trials = np.random.default_rng(0), []
    with warnings.catch_warnings(action="ignore"):
        for trial in range(arguments.trials):
            OPTIONS["random_state"] = trial
            trials.append(specimens(rng) | wells(rng) | sides(rng))
    rates = 100 * (pd.DataFrame(trials) <= 0.05).mean()
    rows = [{"test": test, "p <= 0.05, %": rate} for test, rate in rates.items()]
    common.report("false_positives", {f"{len(trials)} trials": rows}, arguments.output)


if __name__ == "__main__":
    main()
