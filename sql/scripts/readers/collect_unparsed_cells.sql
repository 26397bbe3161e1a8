-- The distinct values of `cell` in the query $cells, with their row counts.
CREATE OR REPLACE TEMP TABLE unparsed_cell AS
SELECT cell, count(*) AS row_count
FROM ($cells)
WHERE cell IS NOT NULL
GROUP BY cell
