-- The inputs of date validation: the events and the parsed births. $date_order is the option --dates, or NULL.

-- True for a sentinel value, which stands for "unknown" or "not yet".
CREATE TEMP MACRO is_placeholder_date(timestamp_value) AS NOT is_plausible_timestamp(timestamp_value);

CREATE TEMP VIEW staged_event AS
SELECT patient_id, event_at
FROM (
    SELECT patient_id, measured_at AS event_at FROM staged_lab
    UNION ALL
    SELECT patient_id, started_at FROM staged_prescription
)
WHERE NOT is_placeholder_date(event_at);

-- Each distinct birth cell. A two-digit year has a provisional century here.
CREATE TEMP TABLE parsed_birth AS
WITH split AS MATERIALIZED (
    SELECT birth, normalize_date(split_timestamp(birth).day) AS fields
    FROM (SELECT DISTINCT birth FROM staged_patient WHERE birth IS NOT NULL)
),

parsed AS MATERIALIZED (
    SELECT
        birth,
        NOT regexp_matches(fields, '\d{3}') AS has_short_year,
        -- Where day and month are ambiguous, the earlier date drops no valid row.
        least(parse_date(fields, 'day-first'), parse_date(fields, 'month-first')) AS year_last,
        parse_date(fields, 'year-first') AS year_first
    FROM split
),

year_order AS (
    SELECT coalesce(
        nullif(sign(count(year_first) - count(year_last)), 0) > 0, $date_order = 'year-first'
    ) AS is_year_first
    FROM parsed
    WHERE has_short_year
)

SELECT
    birth,
    has_short_year,
    CASE
        WHEN NOT has_short_year OR year(year_first) = year(year_last) THEN least(year_first, year_last)
        WHEN is_year_first THEN year_first
        WHEN NOT is_year_first THEN year_last
    END AS birth_date,
    coalesce(
        year(birth_date),
        TRY_CAST(regexp_extract(birth, '(?:^|\D|^\d{4})((?:1[89]|2[0-2])\d\d)(?:\D|$)', 1) AS INTEGER),
        TRY_CAST(regexp_extract(birth, '^((?:19|20)\d\d)\d\d(\d\d)?$', 1) AS INTEGER)
    ) AS birth_year
FROM parsed, year_order;
