-- One row per result table: whether it reflects the loaded inputs and settings, and which run wrote it.
CREATE VIEW meta.freshness AS
SELECT
    s.table_name, -- The result table
    s.state = 'stale' AS is_stale, -- True when its inputs changed after it was computed
    s.state, -- current, stale, skipped or not run
    s.reason, -- Why it is not current
    s.command, -- The command that recomputes it
    r.run_id, -- The run that last wrote it
    r.started_at AS computed_at -- When that run began, in UTC
FROM meta.stage_state AS s
LEFT JOIN (SELECT stage, max(run_id) AS run_id FROM meta.stage_run GROUP BY stage) AS latest
    ON latest.stage = s.stage
LEFT JOIN meta.run AS r ON r.run_id = latest.run_id
