-- Each unknown term once, with its row count over all loads. Units are listed per test, which is their detail.
SELECT term_type, term, min(detail), sum(n_rows)
FROM meta.unmapped
WHERE term_type IN ('test', 'unit', 'drug') AND term IS NOT NULL
GROUP BY term_type, term, CASE WHEN term_type = 'unit' THEN detail END
ORDER BY list_position(['test', 'unit', 'drug'], term_type), sum(n_rows) DESC, term, min(detail)
