-- The 15 most frequent unknown terms of each type. Free text that contains a patient id is masked.
WITH frequent_term AS MATERIALIZED (
    SELECT * FROM meta.unmapped
    QUALIFY row_number() OVER (PARTITION BY kind, term_type ORDER BY n_rows DESC, term, name, detail) <= 15
),

record_text AS (
    SELECT
        term,
        lower(concat(
            CASE WHEN NOT regexp_full_match(term, '\d+-\d|(mimic|omop):\d+') THEN term END, ' ', detail
        )) AS free_text
    FROM frequent_term
    WHERE kind = 'ehr'
),

term_token AS (
    SELECT
        term,
        unnest([term] || regexp_extract_all(free_text, '[\w-]+') || regexp_extract_all(free_text, '\w+')) AS token
    FROM record_text
),

identifying_term AS (
    SELECT DISTINCT t.term
    FROM term_token AS t
    JOIN ehr.patient AS p
        ON lower(t.token)
        = lower(CASE WHEN p.source = 'default' THEN p.patient_id ELSE p.patient_id[length(p.source) + 2:] END)
    WHERE length(t.token) > 4  -- a shorter id would match drug strengths and codes
)

SELECT
    f.kind,
    f.name,
    f.term_type,
    CASE WHEN i.term IS NULL THEN f.term ELSE '(holds a patient''s id)' END AS term,
    CASE WHEN i.term IS NULL THEN left(f.detail, 60) END AS detail,
    f.n_rows
FROM frequent_term AS f
LEFT JOIN identifying_term AS i ON f.term = i.term
ORDER BY f.kind, f.term_type, f.n_rows DESC, f.term, f.name
