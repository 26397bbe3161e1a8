"""The `csv` layout: labs, prescriptions and patients, as CSV, Parquet or sheets."""

from dataclasses import replace

from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.table_spec import (
    TableSpec,
    define_lab_name,
    define_number,
    define_text,
    define_time,
)
from pyrepurpose.readers.columns import ColumnSpec

# Words that may precede a name without changing its meaning.
_LAB_PREFIXES = "lab test result observation obs raw"
_DRUG_PREFIXES = "rx prescription medication med drug order dispense raw"


def _add_prefixes(prefixes: str, *columns: ColumnSpec) -> list[ColumnSpec]:
    """Return `columns`, also matching abbreviated names and names that start with `prefixes`."""
    return [replace(column, prefixes=tuple(prefixes.split())) for column in columns]


_PATIENT = define_text(
    "patient_id",
    "patient person_id subject_id mrn patid pat_id pid member_id patient_number subject "
    "pat_mrn_id patient_mrn medical_record_number patient_key patient_durable_key patient_num "
    "patient_identifier ptid enrolid bene_id desynpuf_id mbr_id participant_id usubjid eid "
    "nhs_number id",
    required=True,
)
LABS = TableSpec(
    "labs lab lab_results lab_result lab_tests laboratory laboratory_results results measurements "
    "lab_result_cm order_results",
    [
        *_add_prefixes("", _PATIENT),
        *_add_prefixes(
            "lab specimen sample",
            define_time(
                "date",
                "measured_at datetime collection_datetime collection_date collected date_collected "
                "specimen_date specimen_datetime sample_date sample_datetime draw_date "
                "draw_datetime drawn_date drawn_datetime taken_date taken_datetime "
                "specimn_taken_date lab_date lab_datetime test_date test_datetime "
                "measurement_datetime measurement_date observation_date observation_datetime "
                "obs_date effective_date effective_datetime event_date event_datetime lbdtc "
                "charttime result_date result_datetime event_end_dt_tm performed_date "
                "performed_datetime service_date svcdate fst_dt timestamp time",
                required=True,
            ),
        ),
        *_add_prefixes(
            "raw",
            define_lab_name(
                "test",
                "test_name lab lab_name lab_test lab_test_name analyte analyte_name component "
                "component_name lab_component_name measurement measurement_name test_description "
                "tst_desc observation_name event_name lbtest assay "
                "loinc loinc_code test_code lab_code code",
                required=True,
            ),
        ),
        *_add_prefixes(
            _LAB_PREFIXES,
            define_number(
                "value",
                "result_value result_num numeric_value valuenum value_as_number lab_value "
                "test_value test_result lab_result result numeric_result result_numeric "
                "value_numeric result_number ord_value ord_num_value nval_num lborres",
                required=True,
            ),
            define_text(
                "unit",
                "units result_unit uom valueuom unit_of_measure unit_of_measurement unit_name "
                "value_unit reference_unit rslt_unit_nm lborresu unit_code",
                required=True,
            ),
            define_text(
                "specimen",
                "specimen_type_name specimen_source_name specimen_type specimen_source fluid "
                "sample_type specimen_name sample_type_name sample_source body_fluid fluid_type "
                "sample_material lbspec",
            ),
            define_text("comparator", "operator result_modifier value_operator"),
            define_text(
                "status", "result_status status_name result_status_name order_status status_code"
            ),
        ),
        *_add_prefixes(
            "lab raw",
            define_text("code", "loinc loinc_code lab_loinc loinc_num loinc_id test_code lab_code"),
            define_text(
                "time", "collection_time specimen_time specimn_taken_time draw_time sample_time"
            ),
        ),
    ],
    "labs",
)
PRESCRIPTIONS = TableSpec(
    "prescriptions prescription medications medication meds drugs rx dispensings "
    "prescribing dispensing order_med medication_orders drug_issue pharmacy_claims",
    [
        *_add_prefixes("", _PATIENT),
        *_add_prefixes(
            "raw rx order",
            define_text(
                "drug",
                "drug_name medication medication_name medicine generic_name ingredient product "
                "product_name description medicine_name ingredient_name drug_description "
                "medication_description drug_substance drug_substance_name gnrc_nm gennme gnn "
                "order_mnemonic cmtrt brand_name rxnorm ndc",
                required=True,
            ),
        ),
        *_add_prefixes(
            _DRUG_PREFIXES + " therapy treatment current",
            define_time(
                "start_date",
                "start start_datetime date_started rx_start_date begin_date begin_datetime "
                "from_date date_from cmstdtc fill_date filled_date date_filled dispense_date "
                "dispense_datetime date_dispensed issue_date prescription_date prescribed_date "
                "date_prescribed rx_date order_date order_datetime ordering_date ordered_date "
                "written_date date_written authored_on service_date date_of_service svcdate "
                "srvc_dt event_date date start_time",
                required=True,
            ),
            define_time(
                "end_date",
                "end end_datetime stop stop_date stop_datetime date_stopped date_ended "
                "rx_end_date to_date date_to thru_date through_date until finish_date cmendtc "
                "discontinued_date discontinued_datetime date_discontinued dc_date end_time",
            ),
            define_number(
                "days_supply",
                "day_supply supply_days duration_days days days_of_supply duration_in_days "
                "days_duration daysupp dayssup days_suply_num days_supply_count days_supply_number "
                "dispense_sup numdays number_of_days",
            ),
            define_text("start_time"),
            define_text("end_time", "stop_time discontinued_time"),
            define_number(
                "refills",
                "num_refills number_of_refills number_refills n_refills refill_count "
                "refills_allowed refills_authorized refills_authorised authorized_refills "
                "repeats repeats_allowed number_of_repeats",
            ),
            define_text("status", "order_status status_name claim_status fill_status status_code"),
            define_text(
                "route", "route_of_administration route_name admin_route administration_route"
            ),
            define_text("form", "dose_form dosage_form form_name dose_form_name formulation"),
            define_text("rxnorm", "rxcui rxnorm_code rxnorm_cui rxnorm_id"),
            define_text("ndc", "ndc_code ndc11 ndcnum ndc_number product_ndc prod_srvc_id"),
        ),
    ],
    "prescriptions",
)
PATIENTS = TableSpec(
    "patients patient demographics persons person demographic",
    [
        *_add_prefixes("", _PATIENT),
        *_add_prefixes(
            "patient person member bene",
            define_text(
                "birth_year",
                "year_of_birth yob birth_date date_of_birth dob birth_datetime birth_yr dobyr "
                "yrdob brthdtc",
            ),
            define_text("sex", "gender sex_name gender_name sex_at_birth birth_sex gdr_cd"),
        ),
    ],
    "patients",
)


def _matches_export(export: Export) -> bool:
    parts = export.find_parts(*LABS.source_names) + export.find_parts(*PRESCRIPTIONS.source_names)
    return any(not part.is_json for part in parts) and not export.has_table(
        "codes", "subject_splits"
    )


def _stage_tables(staging: Staging) -> None:
    staging.read_tables((LABS, PRESCRIPTIONS, PATIENTS))
    staging.run_scripts("csv")


ADAPTER = FormatAdapter(
    "csv",
    "files or sheets named labs and prescriptions, and optionally patients",
    _matches_export,
    _stage_tables,
)
