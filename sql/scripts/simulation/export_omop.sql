-- Version 5.4, with every column of the two large tables and a vocabulary of the drugs.
-- The linter cannot parse an expression as the target of COPY.
-- noqa: disable=PRS
CREATE TABLE drug_concept AS
SELECT drug, 2000000000 + row_number() OVER (ORDER BY drug) AS concept FROM prescription GROUP BY drug;

COPY (
    SELECT
        row_id AS measurement_id, id AS person_id, concept AS measurement_concept_id,
        "date" AS measurement_date, to_midnight("date") AS measurement_datetime,
        NULL AS measurement_time, 32856 AS measurement_type_concept_id, NULL AS operator_concept_id,
        value AS value_as_number, NULL AS value_as_concept_id, 0 AS unit_concept_id,
        NULL AS range_low, NULL AS range_high, NULL AS provider_id, row_id // 20 AS visit_occurrence_id,
        NULL AS visit_detail_id, loinc AS measurement_source_value,
        concept AS measurement_source_concept_id, unit AS unit_source_value,
        NULL AS unit_source_concept_id, value AS value_source_value, NULL AS measurement_event_id,
        NULL AS meas_event_field_concept_id
    FROM result
) TO ($directory || '/MEASUREMENT.csv');

COPY (
    SELECT
        row_id AS drug_exposure_id, id AS person_id, concept AS drug_concept_id,
        start_date AS drug_exposure_start_date, to_midnight(start_date) AS drug_exposure_start_datetime,
        end_date AS drug_exposure_end_date, to_midnight(end_date) AS drug_exposure_end_datetime,
        NULL AS verbatim_end_date, 32838 AS drug_type_concept_id, NULL AS stop_reason, 0 AS refills,
        NULL AS quantity, days_supply, NULL AS sig, 0 AS route_concept_id, NULL AS lot_number,
        NULL AS provider_id, NULL AS visit_occurrence_id, NULL AS visit_detail_id,
        'local ' || concept % 1000 AS drug_source_value, 0 AS drug_source_concept_id,
        NULL AS route_source_value, NULL AS dose_unit_source_value
    FROM prescription JOIN drug_concept USING (drug)
) TO ($directory || '/DRUG_EXPOSURE.csv');

COPY (
    SELECT id AS person_id, if(sex = 'F', 8532, 8507) AS gender_concept_id, birth_year AS year_of_birth
    FROM patient
) TO ($directory || '/PERSON.csv');

COPY (
    SELECT
        concept AS concept_id, drug AS concept_name, 'Drug' AS domain_id, 'RxNorm' AS vocabulary_id,
        'Ingredient' AS concept_class_id, 'S' AS standard_concept, concept AS concept_code
    FROM drug_concept
) TO ($directory || '/CONCEPT.csv');
