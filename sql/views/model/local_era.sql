-- One row per era of continuous use, in the local times of model.prescription_period. A prescription
-- joins an era if it starts within era_gap_days of an earlier one's end. With `auto`, that gap is the
-- earlier one's length: at least 1 day, and 30 days for four weeks or more.
CREATE VIEW model.local_era AS
WITH setting AS (
    SELECT TRY_CAST(any_value(value) AS DOUBLE) AS fixed_gap_days FROM meta.setting WHERE key = 'era_gap_days'
),

with_gap AS (
    SELECT
        *,
        (epoch_us(local_end) - epoch_us(local_start)) / 86400e6 AS length_days,
        coalesce(fixed_gap_days, CASE WHEN length_days >= 28 THEN 30 ELSE greatest(length_days, 1) END) AS gap_days,
        epoch_us(local_end) + CAST(86400e6 * CASE
            WHEN CAST(local_end AS TIME) = TIME '23:59:59.999999' THEN floor(gap_days) ELSE gap_days
        END AS BIGINT) AS gap_end
    FROM model.prescription_period
    CROSS JOIN setting
),

running AS (
    SELECT
        patient_key,
        drug,
        local_start,
        start_offset,
        max(gap_end) OVER preceding_rows AS running_gap_end,
        max(local_end) OVER preceding_rows AS running_end,
        arg_max_null(end_offset, local_end) OVER preceding_rows AS running_end_offset,
        max(local_end) OVER (PARTITION BY patient_key, drug) AS last_end,
        arg_max_null(end_offset, local_end) OVER (PARTITION BY patient_key, drug) AS last_end_offset
    FROM with_gap
    WINDOW preceding_rows AS (
        PARTITION BY patient_key, drug ORDER BY local_start, local_end
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)

SELECT
    patient_key, -- The patient
    drug, -- The drug's key
    local_start, -- When the first prescription began
    start_offset, -- Its UTC offset in minutes
    CAST(local_start AS TIME) <> TIME '23:59:59.999999' AS start_has_time, -- Whether its time of day is known
    lead(running_end, 1, last_end) OVER eras AS local_end, -- When the last prescription ended
    lead(running_end_offset, 1, last_end_offset) OVER eras AS end_offset, -- Its UTC offset in minutes
    running_end AS previous_local_end, -- When the patient's previous era of this drug ended
    running_end_offset AS previous_end_offset, -- Its UTC offset in minutes
    lead(local_start) OVER eras AS next_local_start, -- When the next era began
    lead(start_offset) OVER eras AS next_start_offset, -- Its UTC offset in minutes
    CAST(next_local_start AS TIME) <> TIME '23:59:59.999999'
        AS next_start_has_time -- Whether its time of day is known
FROM running
WHERE running_end IS NULL
    OR running_gap_end < epoch_us(CASE
        WHEN CAST(local_start AS TIME) = TIME '23:59:59.999999' THEN CAST(CAST(local_start AS DATE) AS TIMESTAMP)
        ELSE local_start
    END)
WINDOW eras AS (PARTITION BY patient_key, drug ORDER BY local_start)
