"""Loads of the public samples."""

import csv
import gzip
from collections import Counter
from functools import cache

import pytest

from pyrepurpose.core.resources import DATA_DIRECTORY
from pyrepurpose.warehouse.sql import bind_parameters

# The row counts of the result and drug files, from their publishers.
SAMPLE_ROW_COUNTS = {
    "mimic-iv-demo": (107_727, 18_087),
    "omop-mimic-iv-demo": (None, 18_229),
    "omop-synthea27nj": (10_040, 883),
    "synthea-csv": (21_697, 1_772),
}


@pytest.fixture(scope="module")
def load_sample(shared_directory, copy_database, empty_database):
    """Return the runner and the standard error of a sample, which is loaded once."""

    @cache
    def load_once(name):
        cli = copy_database(empty_database)
        return cli, cli("load", "ehr", shared_directory / "data/ehr" / name).stderr

    return load_once


def fetch_row_counts(cli, outcome):
    query = "SELECT step, sum(n_rows) FROM meta.attrition WHERE outcome = $outcome GROUP BY step"
    return dict(cli.fetch_rows(bind_parameters(query, outcome=outcome)))


@pytest.mark.parametrize("name", SAMPLE_ROW_COUNTS)
def test_attrition_counts_every_row(load_sample, name):
    cli, stderr = load_sample(name)
    read_counts = fetch_row_counts(cli, "read")
    assert (read_counts.get("labs"), read_counts["prescriptions"]) == SAMPLE_ROW_COUNTS[name]
    ((result_count,),) = cli.fetch_rows("SELECT count(*) FROM ehr.measurement")
    assert result_count + fetch_row_counts(cli, "dropped").get("labs", 0) == read_counts.get(
        "labs", 0
    )
    assert ("has no laboratory results" in stderr) == (result_count == 0)


def test_fhir_samples_load(load_sample):
    cli, _ = load_sample("fhir-bulk")
    query = "SELECT n_rows FROM meta.attrition WHERE reason LIKE '%that the export lacks'"
    assert cli.fetch_rows(query) == [(23,)]
    assert cli.fetch_rows("FROM ehr.measurement WHERE lab = 'systolic_bp'")
    assert "has no laboratory results" in load_sample("fhir-mimic-iv-demo")[1]


def test_mimic_and_meds_copy_give_same_results(load_sample):
    query = "SELECT patient_id, lab, measured_at, round(value, 4) FROM ehr.measurement"
    mimic, meds = (
        Counter(load_sample(name)[0].fetch_rows(query))
        for name in ("mimic-iv-demo", "meds-mimic-iv-demo")
    )
    assert mimic.total() > 66_000
    assert not meds - mimic
    assert all(mimic[row] > 1 for row in mimic - meds)  # the copy holds a repeated row once


def test_bundled_mimic_items_match_their_specimens(shared_directory):
    with gzip.open(
        shared_directory / "data/ehr/mimic-iv-demo/hosp/d_labitems.csv.gz", "rt"
    ) as file:
        fluids = {row["itemid"]: row["fluid"] for row in csv.DictReader(file)}
    codes = csv.DictReader((DATA_DIRECTORY / "vocab/lab_code.csv").read_text("utf-8").splitlines())
    for row in (row for row in codes if row["system"] == "mimic"):
        expected = "Urine" if row["lab"].startswith("urine") else "Blood"
        assert fluids.get(row["code"], expected) == expected, row  # the demo lacks a few items
