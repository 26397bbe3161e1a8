-- The highest-scoring pairs of one disease or drug in $score_table. Ties share a rank.
WITH ranked AS (
    SELECT
        rank() OVER (ORDER BY score DESC) AS rank,
        * EXCLUDE ($filter_column),
        $ranked_column IN (
            SELECT $ranked_column FROM results.known_indication WHERE $filter_column = $filter_key
        ) AS known
    FROM $score_table
    WHERE $filter_column = $filter_key
)

SELECT * FROM ranked
WHERE $include_known OR NOT known
ORDER BY rank, $ranked_column
LIMIT $row_limit
