"""Planted effects found by single simulated hospitals, and by pooling what they publish."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.support.harness import fetch_frame, print_table, run_cli
from pyrepurpose.simulation.config import SimulationConfig, create_simulation_config
from pyrepurpose.simulation.records import write_records


def measure_accuracy(database: Path, config: SimulationConfig) -> tuple[float, float]:
    """Return the recall of planted effects, and the fraction of signs that are false."""
    planted = config.get_planted_effects()
    signs = fetch_frame(database, "SELECT drug, lab, sign FROM results.drug_effect WHERE sign <> 0")
    correct_count = sum(
        planted.get((drug, lab), 0) * sign > 0 for drug, lab, sign in signs.to_numpy()
    )
    return correct_count / len(planted), 1 - correct_count / max(len(signs), 1)


def compare_pooling(seed: int, site_count: int, patient_count: int, drug_count: int) -> np.ndarray:
    """Return `measure_accuracy` for the mean site and for the pooled sites, shape (2, 2)."""
    config, site_rates = create_simulation_config(drug_count, seed=seed), []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        terms = directory / "terms.csv"  # `publish` omits drug names that no vocabulary knows
        terms.write_text("name,drug\n" + "".join(f"{drug},{drug}\n" for drug in config.drugs))
        for site in range(site_count):
            records, database = directory / f"records{site}", directory / f"site{site}.duckdb"
            write_records(
                records, config, patient_count, seed=seed * site_count + site, file_type="parquet"
            )
            run_cli(database, "load", "terms", terms)
            run_cli(database, "load", "ehr", records)
            run_cli(database, "refresh")
            run_cli(database, "publish", directory / f"published{site}.duckdb")
            site_rates.append(measure_accuracy(database, config))
        pooled = directory / "pooled.duckdb"
        run_cli(pooled, "load", "effects", *directory.glob("published*.duckdb"))
        run_cli(pooled, "refresh")
        return np.array([np.mean(site_rates, axis=0), measure_accuracy(pooled, config)])


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in {"sites": 4, "patients": 3000, "drugs": 60}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(660001, 660011))
    options = parser.parse_args(arguments)
    size = options.sites, options.patients, options.drugs
    rates = np.stack([compare_pooling(seed, *size) for seed in options.seeds], axis=-1)
    print_table(
        ["Estimate", "Planted effects found", "False share of the signs"],
        (
            [name, *(f"{rate.mean():.0%} ({rate.min():.0%} to {rate.max():.0%})" for rate in pair)]
            for name, pair in zip(["One site, on average", "Pooled"], rates, strict=True)
        ),
    )
