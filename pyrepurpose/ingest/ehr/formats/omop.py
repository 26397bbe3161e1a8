"""The OMOP Common Data Model, 5.3 and 5.4."""

from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.table_spec import (
    TableSpec,
    define_lab_name,
    define_number,
    define_text,
    define_texts,
    define_time,
)
from pyrepurpose.terminology.drug_codes import import_omop_vocabulary

RECORDS = [
    TableSpec(
        "measurement",
        [
            *define_texts("person_id measurement_concept_id", required=True),
            define_time("measurement_date", "measurement_datetime", required=True),
            define_time("measurement_datetime"),
            define_number("value_as_number", required=True),
            define_lab_name("measurement_source_value"),
            *define_texts("measurement_source_concept_id value_source_value"),
            *define_texts("unit_concept_id unit_source_value operator_concept_id"),
        ],
        "labs",
    ),
    TableSpec(
        "drug_exposure",
        [
            *define_texts("person_id drug_concept_id", required=True),
            define_time("drug_exposure_start_date", "drug_exposure_start_datetime", required=True),
            define_time("drug_exposure_start_datetime"),
            define_time("drug_exposure_end_date"),
            define_time("drug_exposure_end_datetime"),
            define_number("days_supply"),
            define_number("refills"),
            *define_texts(
                "drug_source_value drug_source_concept_id route_concept_id route_source_value"
            ),
        ],
        "prescriptions",
    ),
    TableSpec(
        "person",
        [
            define_text("person_id", required=True),
            *define_texts("year_of_birth gender_concept_id gender_source_value"),
        ],
        "patients",
    ),
]
_VOCABULARY_COLUMNS = {
    "concept": [
        *define_texts("concept_id concept_name vocabulary_id concept_code", required=True),
        *define_texts("domain_id concept_class_id standard_concept invalid_reason"),
    ],
    "concept_relationship": [
        *define_texts("concept_id_1 concept_id_2 relationship_id", required=True),
        define_text("invalid_reason"),
    ],
    "concept_ancestor": define_texts("ancestor_concept_id descendant_concept_id", required=True),
    "drug_strength": define_texts("drug_concept_id ingredient_concept_id", required=True),
}
VOCABULARY = [
    TableSpec(name, columns, unquoted_tabs=True) for name, columns in _VOCABULARY_COLUMNS.items()
]


def _matches_export(export: Export) -> bool:
    return export.has_table("drug_exposure") or export.has_table("measurement")


def _stage_tables(staging: Staging) -> None:
    staging.read_tables(RECORDS)
    read_vocabulary(staging)
    staging.run_scripts("omop")


def read_vocabulary(staging: Staging) -> None:
    """Create the views of `VOCABULARY`, and import its drug codes if the export has concepts."""
    staging.read_tables(VOCABULARY)
    if staging.export.has_table("concept"):
        import_omop_vocabulary(staging.connection, *(f"raw_{table.name}" for table in VOCABULARY))


ADAPTER = FormatAdapter(
    "omop",
    "measurement and drug_exposure, with person and any vocabulary tables; or a DuckDB file",
    _matches_export,
    _stage_tables,
)
