-- The first event of each patient. Most exports do not need it, and the constant filter then skips the scan.
CREATE TEMP TABLE first_event AS
SELECT patient_id, CAST(min(event_at) AS DATE) AS first_day
FROM staged_event
WHERE $needs_first_events
GROUP BY patient_id;
