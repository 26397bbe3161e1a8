-- Replace the row key and column key of each row of the query $cells by their matrix indices.
SELECT
    r.axis_index AS row_index,
    c.axis_index AS column_index,
    CAST(COLUMNS(cell.* EXCLUDE (row_key, column_key)) AS DOUBLE)
FROM ($cells) AS cell (row_key, column_key)
JOIN row_axis AS r ON r.axis_key = cell.row_key
JOIN column_axis AS c ON c.axis_key = cell.column_key
