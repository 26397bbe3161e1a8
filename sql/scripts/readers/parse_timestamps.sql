-- One row per distinct cell that the first pass did not parse, parsed in each date order.
CREATE OR REPLACE TEMP TABLE timestamp_candidate AS
WITH split_cell AS MATERIALIZED (
    SELECT cell, row_count, split_timestamp(cell) AS parts FROM unparsed_cell
),

parsed_date AS MATERIALIZED (
    SELECT
        day,
        parse_date(fields, 'day-first') AS day_first,
        parse_date(fields, 'month-first') AS month_first,
        parse_date(fields, 'year-first') AS year_first
    FROM (SELECT day, normalize_date(day) AS fields FROM (SELECT DISTINCT parts.day FROM split_cell))
)

SELECT
    s.cell,
    s.row_count,
    d.day_first,
    d.month_first,
    d.year_first,
    parse_time_of_day(s.parts) AS time_of_day,
    parse_offset(s.parts) AS utc_offset,
    s.parts.hour <> '' AS has_time_field
FROM split_cell AS s
JOIN parsed_date AS d ON d.day = s.parts.day
