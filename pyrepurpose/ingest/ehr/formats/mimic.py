"""MIMIC-III and MIMIC-IV."""

from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.table_spec import (
    TableSpec,
    define_number,
    define_text,
    define_texts,
    define_time,
)

_SUBJECT = define_text("subject_id", required=True)
_TABLES = [
    TableSpec(
        "labevents",
        [
            _SUBJECT,
            define_text("itemid", required=True),
            define_time("charttime", required=True),
            define_number("valuenum", required=True),
            define_text("valueuom", required=True),
            define_text("value"),
            define_text("comments"),
        ],
        "labs",
    ),
    TableSpec(
        "d_labitems",
        [define_text("itemid", required=True), define_text("label"), define_text("fluid")],
    ),
    TableSpec(
        "prescriptions",
        [
            _SUBJECT,
            define_text("drug", required=True),
            define_time("starttime", "startdate", required=True),
            define_time("stoptime", "enddate"),
            *define_texts("drug_type ndc prod_strength form_rx form_unit_disp route"),
        ],
        "prescriptions",
    ),
    TableSpec(
        "patients",
        [_SUBJECT, *define_texts("gender anchor_year anchor_age dob")],
        "patients",
    ),
]


def _matches_export(export: Export) -> bool:
    return export.has_table("labevents", "d_labitems")


def _stage_tables(staging: Staging) -> None:
    staging.read_tables(_TABLES)
    staging.run_scripts("mimic")


ADAPTER = FormatAdapter(
    "mimic",
    "labevents and prescriptions, with d_labitems and patients",
    _matches_export,
    _stage_tables,
)
