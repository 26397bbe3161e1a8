"""Write one simulated cohort in each format of health records."""

from pathlib import Path

import duckdb

from pyrepurpose.core.resources import DATA_DIRECTORY
from pyrepurpose.simulation.config import SimulationConfig
from pyrepurpose.simulation.records import write_records
from pyrepurpose.warehouse.sql import execute, run_script

FORMATS = ("csv", "omop", "mimic", "synthea", "fhir", "meds")


def write_exports(
    directory: Path,
    config: SimulationConfig,
    patient_count: int,
    formats: tuple[str, ...] = FORMATS,
) -> None:
    """Write `patient_count` patients to `directory/<format>` for each of `formats`."""
    cohort_directory = directory / "cohort"
    write_records(cohort_directory, config, patient_count, file_type="parquet")
    with duckdb.connect(
        config={"memory_limit": "2GB", "temp_directory": str(directory)}
    ) as connection:
        execute(connection, "SET enable_progress_bar = false")
        run_script(
            connection,
            "simulation/create_cohort",
            cohort_directory=cohort_directory,
            lab_code_path=DATA_DIRECTORY / "vocab" / "lab_code.csv",
        )
        for name in formats:
            (directory / name / ("data" if name == "meds" else "")).mkdir(parents=True)
            run_script(connection, f"simulation/export_{name}", directory=directory / name)
