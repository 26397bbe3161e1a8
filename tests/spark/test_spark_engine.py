"""Compare the Spark engine, on a local master, with the local engine."""

import shutil
import subprocess
import sys

import duckdb
import pytest

from pyrepurpose.warehouse.sql import execute

pytestmark = pytest.mark.spark

CONVERT_TO_OMOP = """
    CREATE MACRO to_person_id(id) AS -4611686018427387904 - CAST(id[2:] AS BIGINT);
    CREATE TABLE drug_ids AS SELECT drug, 900 + row_number() OVER (ORDER BY drug) AS id
        FROM (SELECT DISTINCT drug FROM $prescriptions);
    COPY (SELECT to_person_id(patient_id) AS PERSON_ID, birth_year AS year_of_birth
        FROM $patients) TO $person;
    COPY (SELECT to_person_id(patient_id) AS person_id, date AS measurement_date,
            value AS value_as_number, if(test = 'ldl', 1, 2) AS measurement_concept_id,
            unit AS unit_source_value
        FROM $labs) TO $measurement;
    COPY (SELECT to_person_id(patient_id) AS person_id, id AS drug_concept_id, days_supply,
            start_date AS drug_exposure_start_date
        FROM $prescriptions JOIN drug_ids USING (drug))
        TO $drug_exposure;
    COPY (SELECT id AS concept_id, drug AS concept_name, 'RxNorm' AS vocabulary_id,
            'x' || id AS concept_code, 'Drug' AS domain_id, 'Ingredient' AS concept_class_id
        FROM drug_ids
        UNION ALL VALUES (1, 'LDL', 'LOINC', '13457-7', 'Measurement', 'Lab Test'),
            (2, 'Sodium', 'LOINC', '2951-2', 'Measurement', 'Lab Test'))
        TO $concept;
"""
CORRUPT_DATES = "COPY (SELECT * REPLACE ('unreadable' AS date) FROM $source) TO $target"
ADD_SPECIMEN_COLUMN = "COPY (SELECT *, 'Urine' AS origin FROM $source) TO $target"
CREATE_CATALOG_SCRIPT = """
import pathlib, sys
from pyrepurpose.core.limits import DEFAULT_LIMITS
from pyrepurpose.spark.session import start_session
with start_session("local", pathlib.Path(sys.argv[2]), DEFAULT_LIMITS) as spark:
    spark.sql("CREATE DATABASE cdm")
    for path in pathlib.Path(sys.argv[1]).iterdir():
        spark.read.parquet(str(path)).write.saveAsTable(f"cdm.{path.stem}")
"""


@pytest.fixture
def refresh(start_refresh):
    def run(*options, exit_code=0):
        process = start_refresh(*options)
        stderr = process.communicate()[1]
        assert process.returncode == exit_code, stderr
        assert "Traceback" not in stderr
        return stderr

    return run


def test_parquet_matches_local_engine_and_refits_only_on_change(
    refresh, cli, records_directory, tmp_path, assert_matches_local_engine
):
    records = shutil.copytree(records_directory, tmp_path / "records")
    refresh("--engine", "spark", "--records", "records")
    assert_matches_local_engine(records)
    assert list(cli.path.parent.iterdir()) == [cli.path]
    assert "drug effects: up to date" in refresh()

    original_bytes = cli.path.read_bytes()
    paths = {"source": records_directory / "labs.parquet", "target": records / "labs.parquet"}
    execute(duckdb.connect(), CORRUPT_DATES, **paths)
    message = refresh(exit_code=1)
    assert "Spark cannot load the records" in message
    assert "P0000" not in message
    assert cli.path.read_bytes() == original_bytes

    execute(duckdb.connect(), ADD_SPECIMEN_COLUMN, **paths)
    assert "'origin' is not read, but probably holds the specimen" in refresh(exit_code=1)


def test_omop_catalog_matches_local_engine(
    refresh, records_directory, tmp_path, environment, assert_matches_local_engine
):
    (omop_directory := tmp_path / "omop").mkdir()
    paths = {path.stem: path for path in records_directory.iterdir()}
    for table in ("person", "measurement", "drug_exposure", "concept"):
        paths[table] = omop_directory / f"{table}.parquet"
    execute(duckdb.connect(), CONVERT_TO_OMOP, **paths)
    (tmp_path / "conf/spark-defaults.conf").write_text("spark.sql.catalogImplementation hive\n")
    command = [sys.executable, "-c", CREATE_CATALOG_SCRIPT, omop_directory, tmp_path]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True, capture_output=True)
    refresh("--records", "cdm")
    assert_matches_local_engine(omop_directory)
