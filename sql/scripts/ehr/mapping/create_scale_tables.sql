-- Inputs of find_scale_errors.sql: the stated conversion of each staged test of a suspect lab, and the
-- hypotheses that its written values between `low` and `high` need another `factor` and `shift`.
CREATE TEMP TABLE scale_test (test_id INTEGER, lab VARCHAR, factor DOUBLE, shift DOUBLE);

CREATE TEMP TABLE scale_hypothesis (
    hypothesis_id INTEGER, test_id INTEGER, rule VARCHAR, factor DOUBLE, shift DOUBLE, low DOUBLE, high DOUBLE
);

-- Its outputs: the written values to drop for every patient, and those to drop for one.
CREATE TEMP TABLE mislabeled_test (test_id INTEGER, low DOUBLE, high DOUBLE);

CREATE TEMP TABLE mislabeled_result (test_id INTEGER, value DOUBLE, patient_id VARCHAR);
