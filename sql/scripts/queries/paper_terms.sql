-- The paper's Table 1 for one pair: the tests on which both the disease and the drug have a sign.
SELECT
    lab,
    if(disease_sign > 0, 'up', 'down') AS disease,
    if(drug_sign > 0, 'up', 'down') AS drug,
    points
FROM paper.score_term AS term
WHERE term.drug = $drug AND term.disease = $disease
ORDER BY points DESC, lab
