-- Among the groups of $outcome_table in which most rows, and at least $min_row_count, were dropped for
-- one of $parse_errors, the one with the most such rows.
SELECT
    $group_expression AS group_key,
    sum(row_count) FILTER (list_contains($parse_errors, drop_reason)) AS unparsed_count,
    sum(row_count) AS total_count
FROM $outcome_table
WHERE group_key IS NOT NULL
GROUP BY group_key
HAVING unparsed_count >= $min_row_count AND 2 * unparsed_count > total_count
ORDER BY unparsed_count DESC, group_key ASC
LIMIT 1
