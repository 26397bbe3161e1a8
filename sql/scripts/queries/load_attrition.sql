-- The kept and dropped row counts of one load, in the order of its steps.
SELECT step, outcome, reason, sum(n_rows) AS row_count
FROM meta.attrition
WHERE kind = $kind AND name = $name AND outcome <> 'read'
GROUP BY step, outcome, reason
ORDER BY min(rowid)
