-- The highest-scoring candidates of one disease, or of one drug.
SELECT
    rank,
    $ranked_column,
    score,
    rank_best,
    rank_worst,
    known,
    basis,
    lab_score,
    ddr_score,
    concat_ws(
        '; ',
        CASE WHEN basis = 'laboratory' AND score = 0 THEN 'no test links them' END,
        CASE WHEN basis = 'laboratory' AND score < 0 THEN 'worsens the tests' END,
        CASE WHEN tops_most_lists THEN 'tops most lists' END,
        CASE WHEN listed_side_effect THEN 'listed as a side effect' END
    ) AS caution
FROM results.candidate
WHERE $filter_column = $filter_key AND ($include_known OR NOT known)
ORDER BY score DESC, $ranked_column
LIMIT $row_limit
