-- The loads that must be repeated, each with one of its files.
SELECT kind, name, min(path) AS first_file, reason
FROM meta.outdated_load
JOIN meta.input_file USING (kind, name)
GROUP BY ALL
ORDER BY ALL
