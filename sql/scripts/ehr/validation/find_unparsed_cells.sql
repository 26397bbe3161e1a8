-- The most frequent cells of $text_column among the rows that meet $condition and have $drop_reason.
SELECT $text_column AS cell
FROM $validated_view
WHERE $condition AND drop_reason = $drop_reason
GROUP BY cell
ORDER BY count(*) DESC, cell ASC
LIMIT $cell_count
