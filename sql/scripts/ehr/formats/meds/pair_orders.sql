-- MEDS drugs and patients. create_staging.sql describes the source views, and match_doses.sql `drug_entry`.

-- Starts and stops are matched by nesting depth, so a missing one affects no other pair. `depth` is the
-- number of open orders between the two of a pair.
CREATE TEMP TABLE drug_event AS
WITH signed AS (
    SELECT
        subject_id, "time", time_offset, time_has_time, time_text, "end", end_offset, end_has_time, end_text,
        code, route, pair_key,
        CASE WHEN "time" IS NULL OR boundary IS NULL THEN 0 WHEN boundary = 'START' THEN 1 ELSE -1 END
            AS depth_change
    FROM coded_event
    WHERE role = 'drug'
),

nested AS (
    SELECT
        *,
        row_number() OVER chronological AS event_index,
        sum(depth_change) OVER (chronological ROWS UNBOUNDED PRECEDING) + CAST(depth_change = -1 AS INTEGER) AS depth
    FROM signed
    WINDOW chronological AS (PARTITION BY subject_id, pair_key ORDER BY "time", depth_change DESC, code, route, "end")
)

SELECT
    * EXCLUDE (event_index, pair_key),
    CASE WHEN depth_change = 1 THEN lead("time") OVER pairs END AS stopped_at,
    CASE WHEN depth_change = 1 THEN lead(time_has_time) OVER pairs END AS stopped_at_has_time,
    CASE WHEN depth_change = 1 THEN lead(time_offset) OVER pairs END AS stopped_at_offset,
    CASE WHEN depth_change = 1 THEN lag("time") OVER pairs END AS earlier_stop
FROM nested
WINDOW pairs AS (PARTITION BY subject_id, pair_key, depth_change = 0, depth ORDER BY event_index);

CREATE TEMP VIEW drug_entry AS
SELECT
    subject_id AS patient_id,
    "time" AS started_at,
    time_offset AS started_at_offset,
    time_has_time AS started_at_has_time,
    time_text,
    coalesce("end", stopped_at) AS ended_at,
    if("end" IS NULL, stopped_at_offset, end_offset) AS ended_at_offset,
    if("end" IS NULL, stopped_at_has_time, end_has_time) AS ended_at_has_time,
    CASE WHEN is_dose AND ended_at IS NULL THEN 1.0 END AS days_supply,
    end_text,
    drug_name AS name,
    route,
    rxnorm,
    ndc,
    concept_id,
    CASE
        WHEN boundary <> 'START' THEN 'a stop, which ends its start'
        -- A stop with no open order just before a start belongs to that order.
        WHEN depth <= 0 AND "time" - earlier_stop <= INTERVAL 1 DAY THEN 'ends before it starts'
        WHEN NOT regexp_matches(
            dose_outcome, '(?i)^(delayed |partial |removed existing / )?(administered|given|(re)?started|applied)'
        ) THEN 'not given'
    END AS exclusion_reason,
    drug_key,
    is_dose,
    coalesce(ended_at, started_at) AS covered_until
FROM drug_event
JOIN event_code USING (code)
JOIN drug_code_key USING (code);

CREATE TEMP VIEW source_patient AS
SELECT
    subject_id AS patient_id,
    CAST(min(CAST("time" AS DATE)) FILTER (role = 'birth') AS VARCHAR) AS birth,
    min(CASE term WHEN '8507' THEN 'male' WHEN '8532' THEN 'female' ELSE term END) FILTER (role = 'sex') AS sex
FROM coded_event
WHERE role IN ('birth', 'sex')
GROUP BY subject_id;
