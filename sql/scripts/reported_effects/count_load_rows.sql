-- The row counts and sites of the load $name, and whether any load has prescription counts.
SELECT
    count(*) AS effect_count,
    list(DISTINCT site ORDER BY site) AS sites,
    (SELECT count(*) FROM knowledge.reported_use WHERE name = $name) AS use_count,
    (SELECT count(*) > 0 FROM knowledge.reported_use) AS has_use
FROM knowledge.reported_effect
WHERE name = $name
