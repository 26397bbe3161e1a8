-- One row: the last run that changed this file. A reader sees that run's state, whole.
CREATE VIEW meta.current_run AS
SELECT
    run_id, -- The run
    command, -- Its command
    started_at, -- When it began, in UTC
    version, -- The version of pyrepurpose
    exists(SELECT 1 FROM meta.stage_state AS s WHERE s.state = 'stale' AND s.command = 'refresh')
        AS is_stale -- True when a refresh is due
FROM meta.run
WHERE run_id = (SELECT max(r.run_id) FROM meta.run AS r)
