-- One pair's laboratory score, and its rank among the disease's drugs.
SELECT
    score,
    ci_low,
    ci_high,
    n_opposed,
    n_worsened,
    rank() OVER (ORDER BY score DESC) AS rank,
    count(*) OVER (PARTITION BY score) - 1 AS tied_with,
    count(*) OVER () AS n_drugs
FROM results.lab_score
WHERE disease = $disease
QUALIFY drug = $drug
