-- The number of drugs and of diseases that raise and that lower each test, by method.
SELECT method, entity, lab, count(*) FILTER (sign > 0) AS n_up, count(*) FILTER (sign < 0) AS n_down
FROM (
    SELECT 'default' AS method, 'drug' AS entity, lab, sign FROM results.drug_effect
    UNION ALL SELECT 'paper', 'drug', lab, sign FROM paper.drug_effect
    UNION ALL SELECT 'default', 'disease', lab, sign FROM results.disease_sign
    UNION ALL SELECT 'paper', 'disease', lab, sign FROM paper.disease_sign
)
GROUP BY ALL
ORDER BY method, entity DESC, n_up + n_down DESC, lab
