-- The tests with the largest absolute contributions to one pair's laboratory score.
SELECT lab
FROM results.lab_score_term
WHERE drug = $drug AND disease = $disease
ORDER BY abs(contribution) DESC, lab
LIMIT $row_limit
