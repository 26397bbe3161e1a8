"""One simulated cohort gives the same records and effects in every format."""

from functools import cache

import duckdb
import numpy as np
import pytest

from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.exports import FORMATS, write_exports
from pyrepurpose.warehouse.sql import Sql, execute

DRUGS = ["metformin", "atorvastatin", "lisinopril", "prednisone", "warfarin", "omeprazole"]


@pytest.fixture(scope="module")
def cohort_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cohort")
    effects = {"metformin": {"glucose": -1.5}, "atorvastatin": {"ldl": -1.5}}
    config = create_simulation_config(
        DRUGS, ["glucose", "ldl", "potassium"], effects=effects, biased=False
    )
    write_exports(directory, config, 500)
    return directory


@pytest.fixture(scope="module")
def load_cohort(cohort_directory, copy_database, empty_database):
    """Return a runner on the cohort in a format, which is detected and loaded once."""

    @cache
    def load_format(record_format):
        cli = copy_database(empty_database)
        stderr = cli("load", "ehr", cohort_directory / record_format).stderr
        assert f"as {record_format}." in stderr
        return cli

    return load_format


def test_every_format_gives_same_effects(load_cohort):
    outputs = {}
    for name in FORMATS:
        cli = load_cohort(name)
        cli("refresh")
        outputs[name] = (
            cli.fetch_frame("SELECT * FROM results.drug_effect ORDER BY drug, lab"),
            cli.fetch_rows("SELECT * FROM ehr.patient"),
        )
    expected, expected_patients = outputs["csv"]
    signs = expected.set_index(["drug", "lab"])["sign"]
    assert signs["metformin", "glucose"] == signs["atorvastatin", "ldl"] == -1
    for name, (effects, patients) in outputs.items():
        assert patients == expected_patients, name
        for column in ("drug", "lab", "sign", "n_patients"):
            assert effects[column].tolist() == expected[column].tolist(), name
        for column in ("effect", "std_error"):  # MEDS stores 32-bit values
            np.testing.assert_allclose(effects[column], expected[column], atol=1e-4, err_msg=name)


def test_omop_database_and_parquet_parts_equal_csv(
    cohort_directory, load_cohort, cli, fetch_records, tmp_path
):
    expected = fetch_records(load_cohort("omop"))
    with duckdb.connect(tmp_path / "site.duckdb") as connection:
        execute(connection, "CREATE SCHEMA cdm")
        for file in (cohort_directory / "omop").iterdir():
            table = Sql(f"cdm.{file.stem}")
            execute(connection, "CREATE TABLE $table AS FROM $file", table=table, file=file)
            directory = tmp_path / "parts" / file.stem.lower()
            directory.mkdir(parents=True)
            for index in (0, 1):
                path = directory / f"part-0000{index}-c000.snappy.parquet"
                statement = "COPY (FROM $table WHERE rowid % 2 = $index) TO $path"
                execute(connection, statement, table=table, index=index, path=path)
    for path in (tmp_path / "site.duckdb", tmp_path / "parts"):
        cli("load", "ehr", path)
        assert fetch_records(cli) == expected
