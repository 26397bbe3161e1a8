-- The rows that each step of each load dropped, by reason.
SELECT kind, name, step, reason, n_rows
FROM meta.attrition
WHERE outcome = 'dropped'
ORDER BY kind, name, step, n_rows DESC, reason
