-- One row per era of continuous use. Times with an offset are UTC, and dates without a time are midnight.
CREATE VIEW model.era AS
WITH converted AS (
    SELECT
        patient_key,
        drug,
        local_start,
        CASE
            WHEN start_has_time THEN local_start - to_minutes(coalesce(start_offset, 0))
            ELSE CAST(CAST(local_start AS DATE) AS TIMESTAMP)
        END AS started_at,
        CASE
            WHEN CAST(local_end AS TIME) <> TIME '23:59:59.999999' THEN local_end - to_minutes(coalesce(end_offset, 0))
            ELSE greatest(CAST(CAST(local_end AS DATE) AS TIMESTAMP), started_at)
        END AS ended_at
    FROM model.local_era
)

SELECT
    patient_key, -- The patient
    drug, -- The drug's key
    started_at, -- When the first prescription began
    ended_at, -- When the last one ended
    lag(ended_at) OVER eras AS previous_era_ended_at, -- When the patient's previous era of this drug ended
    lead(started_at) OVER eras AS next_era_started_at -- When the next one began
FROM converted
WINDOW eras AS (PARTITION BY patient_key, drug ORDER BY local_start)
