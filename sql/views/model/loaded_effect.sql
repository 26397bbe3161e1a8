-- One row per drug and test: the loaded effects with the columns of results.drug_effect.
CREATE VIEW model.loaded_effect AS
SELECT
    drug, -- The drug's key
    lab, -- The test's key
    sign, -- 1 raises the test, -1 lowers it, 0 negligible, inconclusive or withheld
    effect, -- The change while on the drug
    unit, -- The effect's unit
    std_error, -- Its standard error
    ci_low, -- Lower end of the 95% interval
    ci_high, -- Upper end of the 95% interval
    p_value, -- Two-sided
    q_value, -- The p-value adjusted for false discoveries
    n_patients, -- Patients in the estimate
    status -- ok, inconclusive, or why the sign is withheld
FROM results.pooled_effect
