"""Small synthetic NHANES cycles in CDC's layout."""

import numpy as np
import pandas as pd

from pyrepurpose.ingest.nhanes.cycles import read_cycles
from pyrepurpose.simulation.survey import write_transport


def generate_cycle(cycle_name, participant_count=600):
    """Return one cycle's tables by file name, with that cycle's weight variables.

    It uses `RandomState`, whose streams are frozen, because expected values from R depend on them.
    """
    cycle, count = read_cycles()[cycle_name], participant_count
    rng = np.random.RandomState(cycle.release)
    seqn = cycle.release * 100_000 + np.arange(count)
    age = rng.randint(12, 86, count)
    weight = rng.lognormal(9, 0.6, count).round(1)
    has_heart_attack = rng.rand(count) < age / 200
    has_diabetes = rng.rand(count) < 0.2
    takes_statin = rng.rand(count) < np.where(has_heart_attack, 0.5, 0.1)
    is_fasting = rng.rand(count) < 0.6
    span = "PRP" if cycle_name == "2017-2020" else "2YR"

    def create_table(**columns):
        return pd.DataFrame({"SEQN": seqn, **columns})

    def draw_results(mean, sd, decimals):
        values = (mean + rng.normal(0, sd, count)).round(decimals)
        return np.where(rng.rand(count) < 0.05, np.nan, values)

    untreated_ldl = draw_results(110 + age / 4 + 25 * has_heart_attack, 25, 0)
    ldl = untreated_ldl * np.where(takes_statin, 0.65, 1)
    fasting_weight = np.where(rng.rand(count) < 0.1, 0, weight * rng.uniform(1, 4, count)).round(1)
    tables = {
        "DEMO": create_table(
            SDDSRVYR=cycle.release,
            RIAGENDR=rng.randint(1, 3, count),
            RIDAGEYR=age,
            RIDRETH1=rng.randint(1, 6, count),
            RIDEXPRG=np.where(rng.rand(count) < 0.02, 1, np.nan),
            SDMVSTRA=cycle.release * 20 + np.arange(count) % 10,
            SDMVPSU=rng.randint(1, 3, count) + (np.arange(count) % 20 == 0),
            **{f"WTMEC{span}": weight},
        ),
        "MCQ": create_table(
            MCQ160E=np.select([age < 20, seqn % 50 == 0, has_heart_attack], [np.nan, 9, 1], 2)
        ),
        "DIQ": create_table(DIQ010=np.select([seqn % 40 == 0, has_diabetes], [3, 1], 2)),
        "BIOPRO": create_table(
            LBXSAL=draw_results(4.5 - age / 200 - 0.2 * has_diabetes, 0.3, 1),
            LBXSCR=draw_results(0.9 + 0.15 * has_heart_attack, 0.15, 2),
            LBXSCH=draw_results(200, 40, 0),
        ),
        "TRIGLY": create_table(LBDLDL=ldl.round(), **{f"WTSAF{span}": fasting_weight})[is_fasting],
        "RXQ_RX": create_table(RXDDRUG=np.where(takes_statin, "AMLODIPINE; ATORVASTATIN", "")),
    }
    if cycle.pooled_with:
        tables["DEMO"]["WTMEC4YR"] = (weight * rng.uniform(0.3, 0.7, count)).round(1)
        four_year_fasting_weight = (fasting_weight * rng.uniform(0.3, 0.7, count)).round(1)
        tables["TRIGLY"]["WTSAF4YR"] = four_year_fasting_weight[is_fasting]
    return {cycle.pattern.format(table): frame for table, frame in tables.items()}


def write_tables(directory, tables, suffix=".xpt"):
    """Write `tables`, keyed by relative path without `suffix`, and return `directory`."""
    for name, frame in tables.items():
        path = directory / f"{name}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if suffix == ".xpt":
            write_transport(frame, path)
        else:
            frame.to_csv(path, index=False)
    return directory
