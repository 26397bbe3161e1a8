-- The row count and an example of each kind of evidence on the position of the year and of the day.
SELECT evidence, sum(row_count), min(cell)
FROM (
    SELECT
        cell,
        row_count,
        unnest([
            CASE
                WHEN year_first IS NOT NULL AND coalesce(day_first, month_first) IS NULL THEN 'year first'
                WHEN year_first IS NULL AND coalesce(day_first, month_first) IS NOT NULL THEN 'year last'
                WHEN year_first <> day_first OR year_first <> month_first THEN 'year ambiguous'
            END,
            CASE
                WHEN day_first IS NOT NULL AND month_first IS NULL THEN 'day first'
                WHEN day_first IS NULL AND month_first IS NOT NULL THEN 'month first'
                WHEN day_first <> month_first THEN 'day ambiguous'
            END
        ]) AS evidence
    FROM timestamp_candidate
)
WHERE evidence IS NOT NULL
GROUP BY evidence
