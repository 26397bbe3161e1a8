-- One row per result, at the precision at which it can be compared with the patient's prescriptions.
-- If none of those has a time of day, only the result's local day counts.
CREATE VIEW model.local_result AS
WITH localized AS (
    SELECT
        r.*,
        p.has_timed_prescriptions AND r.measured_at_has_time AS has_time,
        make_timestamp(epoch_us(r.measured_at) + 60000000 * CAST(coalesce(r.measured_at_offset, 0) AS BIGINT))
            AS local_time
    FROM ehr.lab_result AS r
    JOIN ehr.patient AS p ON p.patient_key = r.patient_key
)

SELECT
    patient_key, -- The patient
    lab, -- The test's key
    measured_at, -- When the specimen was taken
    CASE WHEN has_time THEN measured_at ELSE CAST(CAST(local_time AS DATE) AS TIMESTAMP) END
        AS draw_at, -- measured_at if its time of day counts, else midnight of its local day
    CASE WHEN has_time THEN measured_at_offset END AS draw_offset, -- Minutes to add to draw_at for local time
    has_time, -- Whether the time of day counts
    value -- In the test's standard unit
FROM localized
