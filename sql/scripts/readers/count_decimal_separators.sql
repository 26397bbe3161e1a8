-- The row count and an example for each decimal separator that the query $numbers implies.
SELECT
    detect_decimal_separator(normalized) AS separator,
    sum(row_count) AS row_count,
    coalesce(min(normalized) FILTER (WHERE normalized LIKE '%,%'), min(normalized)) AS example
FROM ($numbers)
GROUP BY ALL
