-- Rank changes by descending log ratio, which weights changes near rank 1 most.
SELECT disease, drug, movement, previous_rank, rank, previous_score, score, known
FROM results.candidate_move
WHERE $disease IS NULL OR disease = $disease
ORDER BY abs(ln(coalesce(rank, 101) / coalesce(previous_rank, 101))) DESC, disease, drug
LIMIT $row_limit
