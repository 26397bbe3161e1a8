"""When the stage "drug effects" runs, and how its two engines alternate."""

import subprocess
import sys

import pytest

from pyrepurpose.analysis.drug_effects.stage import SPARK_LOAD_KIND
from pyrepurpose.core.limits import DEFAULT_LIMITS
from pyrepurpose.pipeline.runner import plan_refresh
from pyrepurpose.warehouse.loads import Load
from tests.support.paths import ROOT_DIRECTORY

SPARK_ATTRITION_QUERY = "FROM meta.attrition WHERE kind = 'records on spark'"


@pytest.fixture
def single_patient(load_ldl_records):
    return load_ldl_records([("a", 0, 100), ("a", 20, 90)], [("a", "metformin", 5, 30)])


def test_stage_is_skipped_with_too_few_patients(single_patient):
    assert "min_patients_per_drug" in single_patient("refresh").stderr
    assert single_patient.fetch_rows("FROM results.drug_effect") == []


def test_engine_change_makes_results_stale(small_cohort):
    statuses = plan_refresh(small_cohort.path, {"engine": "spark"}, limits=DEFAULT_LIMITS)
    (status,) = [status for status in statuses if status.stage.name == "drug effects"]
    assert (status.stage.engine, status.state) == ("spark", "stale")
    assert "setting engine" in status.reason


def test_local_engine_deletes_spark_attrition(single_patient):
    with single_patient.open_for_write() as connection:
        Load(connection, SPARK_LOAD_KIND).record_attrition("labs", 1, {})
    assert single_patient.fetch_rows(SPARK_ATTRITION_QUERY)
    single_patient("refresh")
    assert single_patient.fetch_rows(SPARK_ATTRITION_QUERY) == []


def test_stage_declarations_import_no_numerical_library():
    script = "import sys, pyrepurpose.spark.stage; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT_DIRECTORY, text=True)
    assert not {"numpy", "pandas", "pyarrow", "pyspark", "scipy"} & set(modules.split())
