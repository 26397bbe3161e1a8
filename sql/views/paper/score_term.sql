-- One row per drug, disease and test on which both have a sign: one term of the published score.
CREATE VIEW paper.score_term AS
SELECT
    drug.drug, -- The drug's key
    disease.disease, -- The disease's key
    drug.lab, -- The test's key
    disease.sign AS disease_sign, -- 1 when the disease raises the test, -1 when it lowers it
    drug.sign AS drug_sign, -- The same for the drug
    CAST(-drug.sign * disease.sign AS INTEGER) AS points -- 1 when the signs are opposite, else -1
FROM paper.drug_effect AS drug
JOIN paper.disease_sign AS disease ON disease.lab = drug.lab
WHERE drug.sign <> 0 AND disease.sign <> 0
