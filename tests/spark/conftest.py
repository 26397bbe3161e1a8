import os
import subprocess
import sys

import pandas as pd
import pytest

from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.records import write_records
from tests.support.paths import ROOT_DIRECTORY

COMPARED_RELATIONS = (
    "paper.drug_effect",
    "results.drug_effect",
    "results.drug_effect_course",
    "results.drug_effect_diagnostic",
    "results.drug_use",
    "results.lab_fit",
    "(SELECT step, outcome, reason, n_rows FROM meta.attrition)",
)


@pytest.fixture(scope="session")
def records_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cohort")
    drugs = ["metformin", "atorvastatin", "lisinopril", "amlodipine", "furosemide", "omeprazole"]
    write_records(
        directory,
        create_simulation_config(drugs, ["ldl", "sodium"], seed=3),
        2000,
        file_type="parquet",
    )
    return directory


@pytest.fixture
def environment(tmp_path):
    """The environment of Spark's processes, which bind to loopback and write under `tmp_path`."""
    (tmp_path / "conf").mkdir()
    return os.environ | {
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # faster JVM startup
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": str(ROOT_DIRECTORY),
        "SPARK_CONF_DIR": str(tmp_path / "conf"),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }


@pytest.fixture
def start_refresh(cli, environment, tmp_path):
    """Start `refresh` in a subprocess, because a Python process can start only one JVM."""

    def start(*options):
        command = [sys.executable, ROOT_DIRECTORY / "cli.py", "--db", cli.path, "refresh", *options]
        command += ["--set", "spark_partition_rows=12000"]
        stream_options = {"stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=environment, cwd=tmp_path, **stream_options)

    return start


@pytest.fixture
def assert_matches_local_engine(cli, create_cli):
    def assert_matches(records_directory):
        local_cli = create_cli()
        local_cli("load", "ehr", records_directory)
        local_cli("refresh")
        for relation in COMPARED_RELATIONS:
            query = f"FROM {relation} ORDER BY ALL"
            actual, expected = cli.fetch_frame(query), local_cli.fetch_frame(query)
            assert len(expected)
            pd.testing.assert_frame_equal(actual, expected, rtol=1e-8, atol=1e-10)
        assert cli.fetch_rows("FROM ehr.patient") == []

    return assert_matches
