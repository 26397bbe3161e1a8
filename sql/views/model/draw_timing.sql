-- One row per draw and drug that the patient was on, would start within twice pre_start_days,
-- or else had started within 90 days and already stopped. Two times of day are compared in UTC if both
-- have an offset, else as local times. If either is unknown, local calendar days are compared.
CREATE VIEW model.draw_timing AS
WITH draws AS (
    SELECT
        patient_key,
        measured_at,
        has_time,
        60000000 * CAST(draw_offset AS BIGINT) AS offset_us,
        epoch_us(draw_at) + coalesce(offset_us, 0) AS local_us,
        floor(local_us / 86400e6) AS local_day
    FROM model.draw
),

eras AS (
    SELECT
        patient_key,
        drug,
        start_has_time,
        epoch_us(local_start) AS start_us,
        60000000 * CAST(start_offset AS BIGINT) AS start_offset_us,
        epoch(CAST(local_start AS DATE)) / 86400 AS start_day,
        epoch_us(local_end) AS end_us,
        60000000 * CAST(end_offset AS BIGINT) AS end_offset_us,
        epoch_us(previous_local_end) AS previous_end_us,
        60000000 * CAST(previous_end_offset AS BIGINT) AS previous_offset_us,
        next_start_has_time,
        epoch_us(next_local_start) AS next_start_us,
        60000000 * CAST(next_start_offset AS BIGINT) AS next_offset_us,
        epoch(CAST(next_local_start AS DATE)) / 86400 AS next_start_day,
        (SELECT 2 * CAST(value AS DOUBLE) FROM meta.setting WHERE key = 'pre_start_days') AS look_back_days
    FROM model.local_era
)

SELECT
    d.patient_key, -- The patient
    d.measured_at, -- When the specimen was taken
    e.drug, -- The drug's key
    CASE
        WHEN d.has_time AND e.start_has_time
            THEN (d.local_us - e.start_us - coalesce(d.offset_us - e.start_offset_us, 0)) / 86400e6
        ELSE d.local_day - e.start_day
    END AS days_from_start, -- 0 or less before the era begins
    days_from_start > 0 AND d.local_us - coalesce(d.offset_us - e.end_offset_us, 0) > e.end_us
        AS stopped -- Whether the era had ended
FROM draws AS d
JOIN eras AS e ON e.patient_key = d.patient_key
WHERE days_from_start > -e.look_back_days
    AND (e.previous_end_us IS NULL OR d.local_us - coalesce(d.offset_us - e.previous_offset_us, 0) > e.previous_end_us)
    AND (NOT stopped OR days_from_start <= 90 AND (e.next_start_us IS NULL OR e.look_back_days <= CASE
        WHEN d.has_time AND e.next_start_has_time
            THEN (e.next_start_us - d.local_us + coalesce(d.offset_us - e.next_offset_us, 0)) / 86400e6
        ELSE e.next_start_day - d.local_day
    END))
