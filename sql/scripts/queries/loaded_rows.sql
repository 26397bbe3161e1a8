-- The rows that each step of each load read and kept.
SELECT
    kind,
    name,
    step,
    sum(n_rows) FILTER (outcome = 'read') AS rows_read,
    sum(n_rows) FILTER (outcome = 'kept') AS rows_kept
FROM meta.attrition
GROUP BY ALL
ORDER BY ALL
