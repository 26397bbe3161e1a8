"""Synthea's CSV output."""

from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.formats import csv_layout
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.table_spec import (
    TableSpec,
    define_number,
    define_text,
    define_time,
)

_PATIENT = define_text("patient", required=True)
_TABLES = [
    TableSpec(
        "observations",
        [
            _PATIENT,
            define_time("date", required=True),
            define_text("code", required=True),
            define_number("value", required=True),
            define_text("units", required=True),
            define_text("description"),
        ],
        "labs",
    ),
    TableSpec(
        "medications",
        [
            _PATIENT,
            define_time("start", required=True),
            define_text("description", required=True),
            define_time("stop"),
            define_text("code"),
        ],
        "prescriptions",
    ),
    TableSpec(
        "patients",
        [define_text("id", required=True), define_text("birthdate"), define_text("gender")],
        "patients",
    ),
]


def _matches_export(export: Export) -> bool:
    has_observations = any(not part.is_json for part in export.find_parts("observations"))
    return has_observations and not export.has_table(*csv_layout.LABS.source_names)


def _stage_tables(staging: Staging) -> None:
    staging.read_tables(_TABLES)
    staging.run_scripts("synthea")


ADAPTER = FormatAdapter(
    "synthea", "observations and medications, with patients", _matches_export, _stage_tables
)
