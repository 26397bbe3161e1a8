-- One row per drug class and test that it affects. A user's row overrides a bundled one.
CREATE VIEW model.treatment_change AS
SELECT
    lower(drug_class) AS drug_class, -- Such as statin
    lower(lab) AS lab, -- The test's key
    ln(1 + percent_change / 100) AS log_ratio, -- The logarithm of the treated over the untreated value
    coalesce(is_intended, true) AS is_intended -- False for a side effect
FROM nhanes.treatment_effect
QUALIFY row_number() OVER (
    PARTITION BY lower(drug_class), lower(lab) ORDER BY origin = 'bundled', drug_class, lab
) = 1
