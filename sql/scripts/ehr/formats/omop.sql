-- OMOP CDM 5.3 and 5.4. create_staging.sql describes the three source views. Concept 0 means "none".

CREATE TEMP TABLE used_concept AS
SELECT
    concept_id,
    min(concept_name) AS name,
    min(concept_code) FILTER (vocabulary_id = 'LOINC') AS loinc,
    min(concept_code) FILTER (vocabulary_id = 'UCUM') AS ucum
FROM raw_concept
WHERE concept_id <> '0' AND (vocabulary_id IN ('LOINC', 'UCUM') OR domain_id IN ('Measurement', 'Route'))
GROUP BY concept_id;

-- Each unit concept's code: from the bundled map, in which the K of K/uL is not kelvin, else from the export.
CREATE TEMP TABLE unit_concept AS
SELECT coalesce(c.concept_id, b.concept_id) AS concept_id, coalesce(b.unit, c.ucum) AS unit
FROM (SELECT * FROM used_concept WHERE ucum IS NOT NULL) AS c
FULL JOIN (SELECT spelling[6:] AS concept_id, unit FROM vocab.lab_unit_name WHERE spelling LIKE 'omop:%') AS b
    ON b.concept_id = c.concept_id;

-- The day of a required `_date` column with the time of its optional `_datetime`, whose own day may be
-- a placeholder.
CREATE TEMP MACRO merge_date_and_datetime(date_value, datetime_value) AS
    CASE
        WHEN datetime_value IS NULL THEN date_value
        WHEN date_value IS NULL OR (NOT is_plausible_timestamp(date_value) AND is_plausible_timestamp(datetime_value))
            THEN datetime_value
        ELSE CAST(date_value AS DATE) + CAST(datetime_value AS TIME)
    END;

CREATE TEMP VIEW source_lab AS
SELECT
    m.person_id AS patient_id,
    merge_date_and_datetime(m.measurement_date, m.measurement_datetime) AS measured_at,
    if(m.measurement_datetime IS NULL, m.measurement_date_offset, m.measurement_datetime_offset)
        AS measured_at_offset,
    coalesce(m.measurement_datetime_has_time OR m.measurement_date_has_time, false) AS measured_at_has_time,
    coalesce(m.measurement_date_text, m.measurement_datetime_text) AS time_text,
    m.value_as_number AS value,
    CASE WHEN m.value_as_number IS NULL THEN coalesce(m.value_as_number_text, m.value_source_value) END
        AS value_text,
    CASE
        WHEN m.operator_concept_id IN ('4171756', '4171754') OR m.value_source_value LIKE '<%' THEN '<'
        WHEN m.operator_concept_id IN ('4172704', '4171755') OR m.value_source_value LIKE '>%' THEN '>'
    END AS comparator,
    CASE WHEN c.loinc IS NOT NULL THEN 'loinc' WHEN m.concept_id IS NOT NULL THEN 'omop' END AS system,
    coalesce(c.loinc, m.concept_id) AS code,
    CASE WHEN c.loinc IS NOT NULL OR length(c.concept_id) >= 10 THEN c.name
        ELSE coalesce(m.measurement_source_value, c.name)
    END AS test,
    coalesce(
        u.unit,
        m.unit_source_value,
        CASE WHEN m.unit_concept_id <> '0' THEN 'omop:' || m.unit_concept_id END
    ) AS unit
FROM (
    SELECT
        *,
        coalesce(
            nullif(measurement_concept_id, '0'),
            -- Ids from two billion are site-specific, and less informative than the source value.
            CASE WHEN length(measurement_source_concept_id) BETWEEN 2 AND 9 THEN measurement_source_concept_id END
        ) AS concept_id
    FROM raw_measurement
) AS m
LEFT JOIN used_concept AS c ON c.concept_id = m.concept_id
LEFT JOIN unit_concept AS u ON u.concept_id = m.unit_concept_id;

-- The standard routes under which an ingredient is a separate drug, for exports without a vocabulary.
CREATE TEMP MACRO get_standard_route(concept_id) AS
    CASE concept_id
        WHEN '4184451' THEN 'ophthalmic' WHEN '4023156' THEN 'otic' WHEN '4262914' THEN 'nasal'
        WHEN '4263689' THEN 'topical' WHEN '4057765' THEN 'vaginal' WHEN '45956874' THEN 'inhalation'
        WHEN '40486069' THEN 'inhalation'
    END;

CREATE TEMP VIEW source_prescription AS
SELECT
    d.person_id AS patient_id,
    merge_date_and_datetime(d.drug_exposure_start_date, d.drug_exposure_start_datetime) AS started_at,
    if(d.drug_exposure_start_datetime IS NULL, d.drug_exposure_start_date_offset, d.drug_exposure_start_datetime_offset)
        AS started_at_offset,
    coalesce(d.drug_exposure_start_datetime_has_time OR d.drug_exposure_start_date_has_time, false)
        AS started_at_has_time,
    coalesce(d.drug_exposure_start_date_text, d.drug_exposure_start_datetime_text) AS time_text,
    merge_date_and_datetime(d.drug_exposure_end_date, d.drug_exposure_end_datetime) AS ended_at,
    if(d.drug_exposure_end_datetime IS NULL, d.drug_exposure_end_date_offset, d.drug_exposure_end_datetime_offset)
        AS ended_at_offset,
    coalesce(d.drug_exposure_end_datetime_has_time OR d.drug_exposure_end_date_has_time, false) AS ended_at_has_time,
    d.days_supply,
    d.refills,
    coalesce(d.drug_exposure_end_date_text, d.drug_exposure_end_datetime_text, d.days_supply_text)
        AS end_text,
    d.drug_source_value AS name,
    coalesce(r.name, get_standard_route(d.route_concept_id), d.route_source_value) AS route,
    coalesce(nullif(d.drug_concept_id, '0'), nullif(d.drug_source_concept_id, '0')) AS concept_id
FROM raw_drug_exposure AS d
LEFT JOIN used_concept AS r ON r.concept_id = d.route_concept_id;

CREATE TEMP VIEW source_patient AS
SELECT
    person_id AS patient_id,
    year_of_birth AS birth,
    CASE gender_concept_id WHEN '8507' THEN 'male' WHEN '8532' THEN 'female' ELSE gender_source_value END AS sex
FROM raw_person;
