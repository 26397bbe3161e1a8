-- One row per disease that has scored drugs.
SELECT
    disease,
    count(*) AS n_drugs,
    count(*) FILTER (known) AS n_known,
    count(coalesce(lab_score, paper_score)) > 0 AS has_tests,
    (SELECT list(name ORDER BY name) FROM vocab.disease_name AS synonym WHERE synonym.disease = pair.disease)
        AS other_names
FROM (
    SELECT disease, known, lab_score, paper.score AS paper_score
    FROM results.candidate FULL JOIN paper.score AS paper USING (drug, disease)
) AS pair
GROUP BY disease
ORDER BY disease
