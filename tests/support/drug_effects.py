"""Fixtures that load and fit small cohorts."""

import numpy as np
import pandas as pd
import pytest

from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.records import write_records

DAY_ZERO = pd.Timestamp("2020-01-01")


@pytest.fixture(scope="session")
def fit_simulated_cohort(create_cli, tmp_path_factory):
    """Simulate, load and refresh a cohort. The runner's `records_directory` holds the export."""

    def fit(config, patient_count, *settings, seed=0):
        directory, cli = tmp_path_factory.mktemp("records"), create_cli()
        write_records(directory, config, patient_count, seed=seed, file_type="parquet")
        cli("load", "ehr", directory)
        cli("refresh", *(argument for setting in settings for argument in ("--set", setting)))
        cli.records_directory = directory
        return cli

    return fit


@pytest.fixture(scope="session")
def small_cohort(fit_simulated_cohort):
    """A runner on a fitted cohort of 14 drugs and 3 tests, of which hba1c has a lag."""
    config = create_simulation_config(14, ["ldl", "sodium", "hba1c"], seed=11)
    settings = ("adjacent_differences=on", "lag_days=45", "lag_tests=hba1c")
    return fit_simulated_cohort(config, 1200, *settings)


@pytest.fixture(scope="session")
def build_dense_timing():
    """A pandas reference: one test's results, and their days from each drug's start.

    The days are -inf if the patient has no current or later era of the drug.
    """

    def build(cli, lab):
        results = cli.fetch_frame("FROM ehr.measurement")
        results = results[results["lab"] == lab]
        results = results.groupby(["patient_id", "measured_at"], as_index=False)["value"].mean()
        pairs = results.reset_index().merge(cli.fetch_frame("FROM ehr.drug_era"))
        pairs = pairs[pairs["measured_at"] <= pairs["ended_at"]]
        pairs["days"] = (pairs["measured_at"] - pairs["started_at"]) / pd.Timedelta(days=1)
        days = pairs.pivot_table(index="index", columns="drug", values="days", aggfunc="max")
        return results, days.reindex(results.index).fillna(-np.inf)

    return build


@pytest.fixture
def load_ldl_records(cli, tmp_path):
    """Load (patient, day, value) results of LDL, and (patient, drug, day, supply) prescriptions."""

    def to_timestamps(days):
        return DAY_ZERO + pd.to_timedelta(days, "D").dt.round("s")

    def load(results, prescriptions):
        labs = pd.DataFrame(results, columns=["patient_id", "date", "value"])
        labs = labs.assign(date=to_timestamps(labs["date"]), test="ldl", unit="mg/dL")
        labs.to_csv(tmp_path / "labs.csv", index=False)
        columns = ["patient_id", "drug", "start_date", "days_supply"]
        drugs = pd.DataFrame(prescriptions, columns=columns)
        drugs["start_date"] = to_timestamps(drugs["start_date"])
        drugs.to_csv(tmp_path / "prescriptions.csv", index=False)
        cli("load", "ehr", tmp_path)
        return cli

    return load
