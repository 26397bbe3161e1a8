-- One pair's published score, and its rank among the disease's drugs.
SELECT
    score,
    n_opposed,
    n_worsened,
    rank() OVER (ORDER BY score DESC) AS rank,
    count(*) OVER (PARTITION BY score) - 1 AS tied_with,
    count(*) OVER () AS n_drugs
FROM paper.score
WHERE disease = $disease
QUALIFY drug = $drug
