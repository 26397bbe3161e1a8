-- One row per drug and test that passed its diagnostics and has an interval, on one scale for all tests.
CREATE VIEW model.standardised_effect AS
SELECT
    e.drug, -- The drug's key
    e.lab, -- The test's key
    e.p_value, -- Two-sided
    e.effect / coalesce(f.within_sd, l.typical_sd) AS effect, -- In standard deviations of the test
    (e.ci_high - e.ci_low) / 3.919928 / coalesce(f.within_sd, l.typical_sd)
        AS std_error, -- Implied by the interval, likewise
    coalesce(c.direction = 0, false) AS is_negative_control -- True when no effect is expected
FROM results.drug_effect AS e
JOIN vocab.lab AS l ON l.lab = e.lab
LEFT JOIN results.lab_fit AS f ON f.lab = e.lab
LEFT JOIN model.control AS c ON c.drug = e.drug AND c.lab = e.lab
WHERE e.status IN ('ok', 'inconclusive')
    AND e.ci_high > e.ci_low AND coalesce(f.within_sd, l.typical_sd) > 0
