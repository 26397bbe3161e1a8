-- Empty the record tables and insert the patients. The checkpoint frees the deleted rows' blocks, so that
-- repeated loads do not grow the file.
TRUNCATE ehr.lab_result;
TRUNCATE ehr.prescription;
TRUNCATE ehr.patient;
CHECKPOINT;

INSERT INTO ehr.patient
SELECT
    patient_key,
    source,
    patient_id,
    birth_year,
    sex,
    patient_key IN (SELECT patient_key FROM kept_prescriptions WHERE started_at_has_time OR ended_at_has_time)
FROM keyed_patient
ORDER BY patient_key;

-- The last local day in the record of each patient with an ongoing prescription.
CREATE TEMP TABLE record_end AS
SELECT patient_key, max(local_day) AS last_day
FROM (
    SELECT
        CAST(series_key // CAST($lab_count AS UINTEGER) AS INTEGER) AS patient_key,
        CAST(measured_at + to_minutes(coalesce(measured_at_offset, 0)) AS DATE) AS local_day
    FROM kept_results
    UNION ALL
    SELECT patient_key, greatest(CAST(started_at + to_minutes(coalesce(started_at_offset, 0)) AS DATE), taken_until)
    FROM kept_prescriptions
)
SEMI JOIN (SELECT patient_key FROM kept_prescriptions WHERE status = 'ongoing') USING (patient_key)
GROUP BY patient_key;
