-- The tests and units of which most results were dropped for their magnitude.
SELECT lab, unit
FROM lab_outcome
GROUP BY ALL
HAVING 2 * sum(row_count) FILTER (drop_reason IN ('an impossible value', 'on another scale than its unit'))
    > sum(row_count)
ORDER BY ALL
