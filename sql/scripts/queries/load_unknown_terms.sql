-- The unknown terms of one load, most frequent first.
SELECT term_type, term, detail, n_rows
FROM meta.unmapped
WHERE kind = $kind AND name = $name
ORDER BY n_rows DESC, term_type, term, detail
