-- Synthea's CSV files. create_staging.sql describes the three source views.

CREATE TEMP VIEW source_lab AS
SELECT
    patient AS patient_id,
    "date" AS measured_at,
    date_offset AS measured_at_offset,
    date_has_time AS measured_at_has_time,
    date_text AS time_text,
    value,
    value_text,
    code,
    description AS test,
    units AS unit,
    CASE WHEN code IN ('QALY', 'DALY', 'QOLS') THEN 'a quality-of-life score' END AS exclusion_reason
FROM raw_observations;

CREATE TEMP VIEW source_prescription AS
SELECT
    patient AS patient_id,
    "start" AS started_at,
    start_offset AS started_at_offset,
    start_has_time AS started_at_has_time,
    start_text AS time_text,
    "stop" AS ended_at,
    stop_offset AS ended_at_offset,
    stop_has_time AS ended_at_has_time,
    stop_text AS end_text,
    "stop" IS NULL AND stop_text IS NULL AS is_ongoing,
    description AS name,
    code AS rxnorm
FROM raw_medications;

CREATE TEMP VIEW source_patient AS
SELECT id AS patient_id, birthdate AS birth, gender AS sex FROM raw_patients;
