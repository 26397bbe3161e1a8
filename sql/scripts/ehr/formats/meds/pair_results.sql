-- MEDS results, each at the time of its specimen's collection where that is a separate event.

-- No id links the two events. They are first matched by nesting depth, which omits a collection
-- that has no result. The matched ones then pair in order, first collected with first reported.
CREATE TEMP TABLE collected_result AS
WITH nested AS (
    SELECT
        subject_id, "time", time_offset, time_has_time, code, term, numeric_value, numeric_value_text, text_value, unit,
        role = 'collection' AS is_collection,
        row_number() OVER chronological AS event_index,
        sum(if(is_collection, 1, -1)) OVER (chronological ROWS UNBOUNDED PRECEDING)
        + CAST(NOT is_collection AS INTEGER) AS depth,
        max(CASE WHEN is_collection THEN "time" END) OVER (chronological ROWS UNBOUNDED PRECEDING) AS last_collected_at
    FROM coded_event
    WHERE has_collections AND "time" IS NOT NULL
    WINDOW chronological AS (PARTITION BY subject_id, term ORDER BY "time", role, numeric_value, code, text_value)
),

matched AS (
    SELECT
        *,
        if(is_collection, lead("time") OVER pairs - "time", "time" - lag("time") OVER pairs) <= INTERVAL 7 DAY
            AS is_matched
    FROM nested
    WINDOW pairs AS (PARTITION BY subject_id, term, depth ORDER BY event_index)
),

ranked AS (
    SELECT
        *,
        CASE WHEN is_matched
            THEN row_number() OVER (PARTITION BY subject_id, term, is_collection, is_matched ORDER BY event_index)
        END AS pair_index
    FROM matched
)

SELECT
    r.subject_id, coalesce(c."time", r.last_collected_at, r."time") AS "time", r.time_offset, r.time_has_time,
    r.code, r.numeric_value, r.numeric_value_text, r.text_value, r.unit
FROM (FROM ranked WHERE NOT is_collection) AS r
LEFT JOIN (FROM ranked WHERE is_collection) AS c
    ON c.subject_id = r.subject_id AND c.term = r.term AND c.pair_index = r.pair_index;

CREATE TEMP VIEW source_lab AS
WITH event AS (
    FROM coded_event
    WHERE role IS DISTINCT FROM 'drug' AND (role = 'test' AND has_collections AND "time" IS NOT NULL) IS NOT true
    UNION ALL BY NAME
    FROM collected_result JOIN event_code USING (code)
)

SELECT
    subject_id AS patient_id,
    "time" AS measured_at,
    time_offset AS measured_at_offset,
    time_has_time AS measured_at_has_time,
    time_text,
    numeric_value AS value,
    CASE WHEN numeric_value IS NULL THEN coalesce(numeric_value_text, text_value) END AS value_text,
    CASE WHEN text_value LIKE '<%' OR text_value LIKE '>%' THEN text_value[1] END AS comparator,
    CASE WHEN is_item THEN 'mimic' WHEN loinc IS NOT NULL THEN 'loinc' END AS system,
    CASE WHEN is_item THEN term ELSE loinc END AS code,
    CASE WHEN is_item OR loinc IS NOT NULL THEN description ELSE term END AS test,
    -- OMOP_MEDS gives the unit's concept id, in which 0 means none.
    coalesce(
        CASE
            WHEN unit GLOB '[0-9][0-9][0-9][0-9]*' AND TRY_CAST(unit AS BIGINT) > 0 THEN 'omop:' || unit
            ELSE nullif(unit, '0')
        END,
        code_unit
    ) AS unit,
    CASE
        WHEN role = 'charting' THEN 'bedside charting'
        WHEN role = 'collection' THEN 'a specimen collection, which dates its result'
        WHEN role IS DISTINCT FROM 'test' THEN 'another kind of event'
    END AS exclusion_reason
FROM (SELECT *, term LIKE '5____' AND loinc IS NULL AS is_item FROM event);
