-- Each drug's column and each disease's row of the heat map. Beyond 450 columns or 240 rows, adjacent
-- entities share a bin.
CREATE TEMP TABLE map_bin AS
SELECT
    method,
    entity,
    name,
    cluster,
    position,
    (row_number() OVER (axis ORDER BY position) - 1)
        * least(count(*) OVER axis, if(entity = 'drug', 450, 240)) // count(*) OVER axis AS bin
FROM results.score_cluster
WINDOW axis AS (PARTITION BY method, entity)
