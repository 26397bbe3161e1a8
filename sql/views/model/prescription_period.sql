-- One row per prescription and ingredient: its period in local time, from its end, supply and refills.
-- A date without a time of day is that day's last microsecond, so the start day is unexposed and
-- the end day exposed.
CREATE VIEW model.prescription_period AS
WITH setting AS (
    SELECT CAST(any_value(value) AS DOUBLE) AS default_days FROM meta.setting WHERE key = 'default_supply_days'
),

localized AS (
    SELECT
        *,
        started_at + to_minutes(coalesce(started_at_offset, 0)) AS start_time,
        ended_at + to_minutes(coalesce(ended_at_offset, 0)) AS end_time,
        date_diff('day', CAST(start_time AS DATE), CAST(end_time AS DATE)) AS recorded_days,
        (1 + coalesce(refills, 0)) * coalesce(days_supply, CASE WHEN status = 'ongoing' THEN 0 ELSE default_days END)
            AS supplied_days
    FROM ehr.prescription
    CROSS JOIN setting
),

classified AS (
    SELECT
        *,
        CASE
            WHEN ended_at IS NULL THEN false
            WHEN days_supply IS NULL OR status = 'stopped' THEN true
            -- An end equal to the start is a placeholder in a required column.
            WHEN recorded_days = 0 THEN started_at_has_time AND ended_at_has_time AND ended_at > started_at
            -- An end computed from the first fill does not cancel the refills.
            ELSE refills IS NULL OR recorded_days NOT BETWEEN days_supply - 1 AND days_supply
        END AS uses_end,
        CASE
            WHEN started_at_has_time THEN start_time
            ELSE CAST(start_time AS DATE) + TIME '23:59:59.999999'
        END AS local_start,
        local_start + to_microseconds(CAST(
            86400e6 * CASE WHEN started_at_has_time THEN supplied_days ELSE floor(supplied_days) END AS BIGINT
        )) AS supply_end,
        taken_until + TIME '23:59:59.999999' AS confirmed_end
    FROM localized
)

SELECT
    patient_key, -- The patient
    drug, -- The drug's key
    local_start, -- When exposure begins
    CASE WHEN started_at_has_time THEN started_at_offset END AS start_offset, -- Its UTC offset in minutes
    CASE
        WHEN NOT uses_end THEN greatest(supply_end, confirmed_end)
        WHEN NOT ended_at_has_time THEN greatest(CAST(end_time AS DATE) + TIME '23:59:59.999999', local_start)
        WHEN NOT started_at_has_time THEN greatest(end_time, local_start)
        ELSE end_time
    END AS local_end, -- When exposure ends
    CASE
        WHEN CAST(local_end AS TIME) = TIME '23:59:59.999999' THEN NULL
        WHEN uses_end THEN ended_at_offset
        ELSE started_at_offset
    END AS end_offset -- Its UTC offset in minutes
FROM classified
