-- Store the rows of temp.new_score, with the opposed and worsened tests in order of contribution.
INSERT INTO results.lab_score BY NAME
SELECT
    drug,
    disease,
    score,
    ci_low,
    ci_high,
    count(*) FILTER (contribution > 0) AS n_opposed,
    count(*) FILTER (contribution < 0) AS n_worsened,
    string_agg(lab, ', ' ORDER BY contribution DESC, lab) FILTER (contribution > 0) AS opposes,
    string_agg(lab, ', ' ORDER BY contribution, lab) FILTER (contribution < 0) AS worsens
FROM new_score
LEFT JOIN results.lab_score_term USING (drug, disease)
GROUP BY drug, disease, score, ci_low, ci_high
ORDER BY disease, score DESC, drug
