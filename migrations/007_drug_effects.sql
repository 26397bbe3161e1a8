-- One row per drug and test: the published method's lasso estimate.
CREATE TABLE paper.drug_effect (
    drug VARCHAR NOT NULL, -- The drug's key
    lab VARCHAR NOT NULL, -- The test's key
    sign INTEGER NOT NULL, -- 1 raises the test, -1 lowers it, 0 neither
    effect DOUBLE, -- The lasso coefficient, in the test's standard unit
    p_value DOUBLE, -- From a least-squares refit of the selected drugs
    penalty DOUBLE -- The lasso's cross-validated lambda
);

-- One row per drug and test: what the drug does to the test within the same patients.
CREATE TABLE results.drug_effect (
    drug VARCHAR NOT NULL, -- The drug's key
    lab VARCHAR NOT NULL, -- The test's key
    sign INTEGER NOT NULL, -- 1 raises the test, -1 lowers it, 0 neither or withheld
    effect DOUBLE, -- The change while on the drug
    unit VARCHAR, -- The effect's unit
    std_error DOUBLE, -- Clustered by patient
    ci_low DOUBLE, -- Lower end of the 95% interval
    ci_high DOUBLE, -- Upper end of the 95% interval
    p_value DOUBLE, -- Two-sided
    q_value DOUBLE, -- The p-value adjusted for false discoveries
    n_patients INTEGER, -- Patients with results both on and off the drug
    status VARCHAR NOT NULL, -- ok, or why the sign is withheld
    baseline VARCHAR -- off drug, or after stopping where earlier results were selected; NULL unless fitted here
);

-- One row per drug and test with enough patients, and check of the estimate. A failure withholds the sign.
CREATE TABLE results.drug_effect_diagnostic (
    drug VARCHAR NOT NULL, -- The drug's key
    lab VARCHAR NOT NULL, -- The test's key
    diagnostic VARCHAR NOT NULL, -- separable, absent before start, lasts, begins at start or companions
    outcome VARCHAR NOT NULL, -- pass, fail or not evaluated
    value DOUBLE, -- The variance inflation, the level before, the late level, the odds of illness or the leak, in that order
    detail VARCHAR -- For a failed separable or companions: the other drugs involved
);

-- One row per drug and test with enough patients, and window of days: the course around the start.
CREATE TABLE results.drug_effect_course (
    drug VARCHAR NOT NULL, -- The drug's key
    lab VARCHAR NOT NULL, -- The test's key
    period VARCHAR NOT NULL, -- before, on drug, or stopped: the era was over by then
    after_day DOUBLE NOT NULL, -- The window begins after this many days from the start
    through_day DOUBLE, -- And ends on this one; up to 0 is before the drug; NULL is the era's end
    level DOUBLE NOT NULL, -- The test's difference from the patient's baseline, in its unit
    ci_low DOUBLE NOT NULL, -- Lower end of the 95% interval
    ci_high DOUBLE NOT NULL, -- Upper end of the 95% interval
    n_patients INTEGER NOT NULL -- Patients with a result in the window
);

-- One row per drug and test with enough patients, when adjacent_differences is on: the effect
-- estimated from changes between consecutive results.
CREATE TABLE results.drug_effect_sensitivity (
    drug VARCHAR NOT NULL, -- The drug's key
    lab VARCHAR NOT NULL, -- The test's key
    effect DOUBLE, -- The change while on the drug, in the test's unit
    std_error DOUBLE, -- Clustered by patient
    ci_low DOUBLE, -- Lower end of the 95% interval
    ci_high DOUBLE, -- Upper end of the 95% interval
    p_value DOUBLE, -- Two-sided
    n_patients INTEGER NOT NULL -- Patients who started or stopped the drug between two results
);

-- One row per test that was fitted from records.
CREATE TABLE results.lab_fit (
    lab VARCHAR NOT NULL, -- The test's key
    within_sd DOUBLE NOT NULL, -- The residual standard deviation within patients
    lag_days DOUBLE NOT NULL, -- Days before exposure counted
    n_results BIGINT NOT NULL, -- Results in the fit
    n_patients INTEGER NOT NULL -- Patients with two or more of them
);

-- One row per drug: how often it is prescribed in the loaded records.
CREATE TABLE results.drug_use (
    drug VARCHAR NOT NULL, -- The drug's key
    n_prescriptions BIGINT NOT NULL, -- Prescriptions
    n_patients INTEGER -- Patients with at least one
);

-- One row per table that the last refresh on Spark read: the records, and the terms that map them.
CREATE TABLE meta.spark_input (
    table_name VARCHAR NOT NULL, -- The table's usual name
    n_rows BIGINT NOT NULL, -- Its rows
    content_hash VARCHAR NOT NULL -- A hash of them that does not depend on their order
);
