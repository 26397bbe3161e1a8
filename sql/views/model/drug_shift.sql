-- One row per drug and test whose sign is not withheld: the effect in standard deviations. A test
-- without vocab.lab.typical_sd uses the survey's standard deviation.
CREATE VIEW model.drug_shift AS
WITH lab_scale AS (
    SELECT lab.lab, coalesce(nullif(lab.typical_sd, 0), max(survey.lab_sd)) AS sd
    FROM vocab.lab AS lab
    LEFT JOIN results.disease_sign_detail AS survey ON survey.lab = lab.lab
    GROUP BY lab.lab, lab.typical_sd
)

SELECT
    effect.drug, -- The drug's key
    effect.lab, -- The test's key
    effect.sign, -- 1 raises the test, -1 lowers it, 0 negligible or inconclusive
    CAST(effect.effect / lab_scale.sd AS DOUBLE) AS size, -- The effect; NULL when unknown
    CAST(effect.std_error / lab_scale.sd AS DOUBLE) AS std_error -- Its standard error; NULL when unknown
FROM results.drug_effect AS effect
LEFT JOIN lab_scale ON lab_scale.lab = effect.lab
WHERE effect.status IN ('ok', 'inconclusive')
