-- The csv layout. create_staging.sql describes the three source views.

-- Each distinct cell of the time-of-day columns. Digit strings are parsed in their column's majority notation.
CREATE TEMP TABLE parsed_time AS
WITH cells AS (
    SELECT 'time' AS column_name, "time" AS cell, count(*) AS row_count FROM raw_labs GROUP BY ALL
    UNION ALL SELECT 'start_time', start_time, count(*) FROM raw_prescriptions GROUP BY ALL
    UNION ALL SELECT 'end_time', end_time, count(*) FROM raw_prescriptions GROUP BY ALL
),

numbers AS (
    SELECT
        *,
        lower(cell) AS lowercase,
        regexp_extract(cell, '^(\d{1,6})(\.0)?$', 1) AS digits,
        regexp_full_match(lpad(digits, 6, '0'), '([01]\d|2[0-3])[0-5]\d[0-5]\d') AS is_hhmmss
    FROM cells
    WHERE cell IS NOT NULL
),

notations AS (
    SELECT
        column_name,
        weighted_avg(CAST(length(digits) > 4 AS INTEGER), if(digits <> '', row_count, NULL)) > 0.5 AS has_seconds,
        weighted_avg(CAST(length(digits) > 2 AS INTEGER), if(digits <> '', row_count, NULL)) > 0.5 AS has_minutes,
        weighted_avg(CAST(is_hhmmss AS INTEGER), if(digits <> '', row_count, NULL)) < 0.9 AS counts_seconds,
        bool_or(regexp_full_match(cell, '(0\d|[1-9]\d?)[.,]\d\d')) AS has_dotted_times
    FROM numbers
    GROUP BY column_name
),

normalized AS (
    SELECT
        column_name,
        cell,
        CASE
            WHEN digits <> '' AND has_seconds AND counts_seconds THEN CASE
                WHEN parse_integer_or_zero(digits) < 86400
                    THEN CAST(TIME '00:00' + to_seconds(parse_integer_or_zero(digits)) AS VARCHAR)
            END
            WHEN digits <> '' AND (has_seconds OR length(digits) > 4)
                THEN regexp_replace(lpad(digits, 6, '0'), '(..)(..)(..)', '\1:\2:\3')
            WHEN digits <> '' AND (has_minutes OR length(digits) > 2)
                THEN regexp_replace(lpad(digits, 4, '0'), '(..)(..)', '\1:\2')
            WHEN digits <> '' THEN digits || ':00'
            -- A spreadsheet's fraction of a day, alone or after its count of days
            WHEN regexp_full_match(cell, '(0?|\d{5})[.,]\d+') AND NOT (has_dotted_times AND length(cell) <= 4)
                THEN CAST(TIME '00:00' + to_seconds(
                    round(TRY_CAST(replace(cell, ',', '.') AS DOUBLE) % 1 * 86400)
                ) AS VARCHAR)
            WHEN lowercase = 'noon' THEN '12:00'
            -- 8.30, 8h30, 0830 hrs, 830pm and 8 pm
            ELSE regexp_replace(
                regexp_replace(
                    regexp_replace(lowercase, ' *(h|hrs?|hours|uhr)$', ''),
                    '^(\d\d?)[.,h]?(\d\d)( *[ap]\.?m?\.?)?$', '\1:\2\3'
                ),
                '^(\d\d?)( *[ap]\.?m?\.?)$', '\1:00\2'
            )
        END AS normalized_text
    FROM numbers
    JOIN notations USING (column_name)
),

split AS MATERIALIZED (
    SELECT *, split_timestamp(regexp_replace(normalized_text, '(\d *[ap])$', '\1m')) AS parts FROM normalized
)

SELECT
    column_name,
    cell,
    CASE WHEN parts.hour <> '' AND parse_time_of_day(parts) <= INTERVAL 24 HOUR THEN parse_time_of_day(parts) END
        AS time_of_day,
    CAST(parse_offset(parts) AS SMALLINT) AS utc_offset,
    -- A word such as "unknown", or a date alone, means that the time is unknown.
    time_of_day IS NULL AND regexp_matches(cell, '\d')
        AND NOT regexp_full_match(cell, '\d{1,4}[ ./-]\w+[ ./-]\d{1,4}|\d{8,}') AS is_unparsable
FROM split;

-- A date's own time of day takes precedence over a separate column's.
CREATE TEMP MACRO add_time_of_day(date_value, time_of_day) AS
    if(time_of_day IS NOT NULL AND CAST(date_value AS TIME) = TIME '00:00', date_value + time_of_day, date_value);

CREATE TEMP MACRO get_time_error(date_value, is_unparsable) AS
    CASE WHEN is_unparsable AND CAST(date_value AS TIME) = TIME '00:00' THEN 'the time cannot be read' END;

CREATE TEMP VIEW source_lab AS
SELECT
    patient_id,
    add_time_of_day("date", c.time_of_day) AS measured_at,
    coalesce(date_offset, c.utc_offset) AS measured_at_offset,
    date_has_time OR c.time_of_day IS NOT NULL AS measured_at_has_time,
    date_text AS time_text,
    value,
    value_text,
    comparator,
    code,
    test,
    specimen,
    unit,
    status,
    get_time_error("date", c.is_unparsable) AS exclusion_reason
FROM raw_labs
LEFT JOIN (FROM parsed_time WHERE column_name = 'time') AS c ON c.cell = "time";

CREATE TEMP VIEW source_prescription AS
SELECT
    patient_id,
    add_time_of_day(start_date, s.time_of_day) AS started_at,
    coalesce(start_date_offset, s.utc_offset) AS started_at_offset,
    start_date_has_time OR s.time_of_day IS NOT NULL AS started_at_has_time,
    start_date_text AS time_text,
    add_time_of_day(end_date, e.time_of_day) AS ended_at,
    coalesce(end_date_offset, e.utc_offset) AS ended_at_offset,
    end_date_has_time OR e.time_of_day IS NOT NULL AS ended_at_has_time,
    coalesce(days_supply, TRY_CAST(regexp_extract(days_supply_text, '(?i)^(-?\d+) *d(ays?)?$', 1) AS DOUBLE))
        AS days_supply,
    coalesce(
        end_date_text,
        CASE WHEN NOT regexp_full_match(days_supply_text, '(?i)-?\d+ *d(ays?)?') THEN days_supply_text END
    ) AS end_text,
    drug AS name,
    route,
    form,
    rxnorm,
    ndc,
    refills,
    status,
    coalesce(get_time_error(start_date, s.is_unparsable), get_time_error(end_date, e.is_unparsable)) AS exclusion_reason
FROM raw_prescriptions
LEFT JOIN (FROM parsed_time WHERE column_name = 'start_time') AS s ON s.cell = start_time
LEFT JOIN (FROM parsed_time WHERE column_name = 'end_time') AS e ON e.cell = end_time;

CREATE TEMP VIEW source_patient AS
SELECT patient_id, birth_year AS birth, sex FROM raw_patients;
