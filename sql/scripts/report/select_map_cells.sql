-- Every cell of each heat map, in row-major order. A cell without a score is NULL.
WITH pair AS (
    SELECT 'candidate' AS method, drug, disease, score FROM results.candidate
    UNION ALL SELECT 'laboratory', drug, disease, score FROM results.lab_score
    UNION ALL SELECT 'paper', drug, disease, score FROM paper.score
)

SELECT drug_bin.method AS partition_key, CAST(printf('%.2g', round(avg(score), 4)) AS DOUBLE) AS score
FROM map_bin AS drug_bin
JOIN map_bin AS disease_bin
    ON disease_bin.method = drug_bin.method AND drug_bin.entity = 'drug' AND disease_bin.entity = 'disease'
LEFT JOIN pair ON (pair.method, pair.drug, pair.disease) = (drug_bin.method, drug_bin.name, disease_bin.name)
GROUP BY drug_bin.method, disease_bin.bin, drug_bin.bin
ORDER BY drug_bin.method, disease_bin.bin, drug_bin.bin
