-- The parsed value of each distinct cell in the query $cells. `invalid_cell` is set if the
-- expression $value cannot parse a cell that is not a missing value.
CREATE TEMP TABLE $table AS
SELECT
    *,
    $value AS parsed_value,
    CASE WHEN parsed_value IS NULL AND NOT is_missing(cell) THEN cell END AS invalid_cell
FROM ($cells)
