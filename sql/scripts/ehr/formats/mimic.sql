-- MIMIC-III and MIMIC-IV. create_staging.sql describes the three source views.

CREATE TEMP VIEW source_lab AS
SELECT
    e.subject_id AS patient_id,
    e.charttime AS measured_at,
    e.charttime_offset AS measured_at_offset,
    e.charttime_has_time AS measured_at_has_time,
    e.charttime_text AS time_text,
    e.valuenum AS value,  -- `value` is often masked as ___
    CASE WHEN e.valuenum IS NULL THEN coalesce(e.valuenum_text, e.value) END AS value_text,
    CASE
        WHEN e.value LIKE '<%' OR e.value LIKE '>%' THEN e.value[1]
        WHEN e.valuenum IS NULL AND regexp_matches(e.comments, '(?i)^([<>]|(less|greater) than)') THEN '<'
    END AS comparator,
    'mimic' AS system,
    e.itemid AS code,
    i.label AS test,
    i.fluid AS specimen,
    e.valueuom AS unit
FROM raw_labevents AS e
LEFT JOIN (SELECT itemid, min(label) AS label, min(fluid) AS fluid FROM raw_d_labitems GROUP BY itemid) AS i
    ON i.itemid = e.itemid;

CREATE TEMP VIEW source_prescription AS
SELECT
    subject_id AS patient_id,
    starttime AS started_at,
    starttime_offset AS started_at_offset,
    starttime_has_time AS started_at_has_time,
    starttime_text AS time_text,
    stoptime AS ended_at,
    stoptime_offset AS ended_at_offset,
    stoptime_has_time AS ended_at_has_time,
    stoptime_text AS end_text,
    drug AS name,
    route,
    nullif(concat_ws(' ', coalesce(form_rx, form_unit_disp), prod_strength), '') AS form,
    nullif(ndc, '0') AS ndc,
    CASE WHEN upper(drug_type) = 'BASE' THEN 'a carrier solution' END AS exclusion_reason
FROM raw_prescriptions;

CREATE TEMP VIEW source_patient AS
SELECT
    subject_id AS patient_id,
    coalesce(CAST(TRY_CAST(anchor_year AS SMALLINT) - TRY_CAST(anchor_age AS UTINYINT) AS VARCHAR), dob) AS birth,
    gender AS sex
FROM raw_patients;
