-- De-identification shifts all dates of a patient, so in a date-shifted export many records begin after
-- $future_start, on different days.
SELECT 2 * future_count > day_count OR (future_count >= 10 AND 10 * future_count > day_count)
FROM (
    SELECT count(*) AS day_count, count(*) FILTER (first_day >= CAST($future_start AS TIMESTAMP)) AS future_count
    FROM (SELECT DISTINCT first_day FROM first_event)
)
