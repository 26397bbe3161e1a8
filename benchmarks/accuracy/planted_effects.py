"""Recall of planted drug effects, and the fraction of false signs, for each method."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.support.harness import fetch_frame, print_table, run_cli
from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.records import write_records

ESTIMATES_QUERY = """
    SELECT e.*, p.sign AS paper_sign
    FROM results.drug_effect AS e JOIN paper.drug_effect AS p USING (drug, lab)"""


def simulate_estimates(seed: int, patients: int, *, biased: bool) -> pd.DataFrame:
    """Simulate, load and refresh one cohort. Return each pair's estimate beside its truth."""
    config = create_simulation_config(biased=biased, seed=seed)
    with tempfile.TemporaryDirectory() as directory:
        records, database = Path(directory, "records"), Path(directory, "planted.duckdb")
        write_records(records, config, patients, seed=seed, file_type="parquet")
        run_cli(database, "load", "ehr", records)
        run_cli(database, "refresh")
        estimates = fetch_frame(database, ESTIMATES_QUERY)
    drug = estimates["drug"].map(config.drugs.index).to_numpy(int)
    lab = estimates["lab"].map(config.labs.keys.index).to_numpy(int)
    return estimates.assign(
        seed=seed,
        truth=config.effects[drug, lab] * config.labs.within_sd[lab],
        within_sd=config.labs.within_sd[lab],
        triggered=config.biases.trigger_lab[drug] == lab,
        is_course=config.course_days[drug] > 0,
        under_illness=config.biases.illness_shift[drug, lab] != 0,
    )


def format_rates(estimates: pd.DataFrame, sign: str) -> list[str]:
    """Return the recall and the false fraction of the column `sign`, as percentages."""
    is_correct = estimates[sign] == np.sign(estimates["truth"])
    return [
        f"{is_correct[estimates['truth'] != 0].mean():.1%}",
        f"{1 - is_correct[estimates[sign] != 0].mean():.1%}",
    ]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(550001, 550041))
    parser.add_argument("--patients", type=int, default=92_000)
    options = parser.parse_args(arguments)
    estimates = pd.concat(
        simulate_estimates(seed, options.patients, biased=True) for seed in options.seeds
    )
    estimates["unchecked_sign"] = np.sign(estimates["effect"]) * (estimates["q_value"] < 0.05)
    groups = {
        "All": estimates,
        "Long-term drugs": estimates[~estimates["is_course"]],
        "Short courses": estimates[estimates["is_course"]],
        "No illness moves the same test": estimates[~estimates["under_illness"]],
        "The test's result starts the drug": estimates[estimates["triggered"]],
        **{f"Seed {seed}": seed_estimates for seed, seed_estimates in estimates.groupby("seed")},
    }
    methods = {"Default": "sign", "Without diagnostics": "unchecked_sign", "Paper": "paper_sign"}
    print_table(
        ["Pairs", "Planted", *(f"{m}: {rate}" for m in methods for rate in ("found", "false"))],
        (
            [
                name,
                (group["truth"] != 0).sum(),
                *(r for s in methods.values() for r in format_rates(group, s)),
            ]
            for name, group in groups.items()
        ),
    )
    treated = estimates[estimates["triggered"] & (estimates["truth"] != 0)]
    bias_sd = (
        (treated["truth"] - treated["effect"]) * np.sign(treated["truth"]) / treated["within_sd"]
    )
    is_covered = treated["truth"].between(treated["ci_low"], treated["ci_high"])
    print(
        f"\nWhere a result starts the drug, effects are {bias_sd.mean():.2f} SD too small, "
        f"and {is_covered.mean():.0%} of intervals cover the truth."
    )
    unbiased = simulate_estimates(options.seeds[0], options.patients, biased=False)
    covered = unbiased["truth"].between(unbiased["ci_low"], unbiased["ci_high"])
    print(f"\nWithout biases, {covered.mean():.1%} of {len(unbiased):,} intervals cover the truth.")
