-- The evidence on the decimal separator of one column: its unparsed numbers, and one example each
-- of the ambiguous and the unambiguous fractions that the first pass parsed.
SELECT normalized, row_count FROM ($unparsed_numbers)
UNION ALL
SELECT printf(if(is_ambiguous, '%.3f', '%.1f'), min(number)), count(*)
FROM (SELECT $value AS number, is_ambiguous_number($value, $has_three_decimals) AS is_ambiguous FROM $view)
WHERE number <> trunc(number) OR is_ambiguous
GROUP BY is_ambiguous
