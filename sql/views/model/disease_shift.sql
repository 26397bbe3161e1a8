-- One row per disease and test whose sign is not withheld: the effect in standard deviations.
CREATE VIEW model.disease_shift AS
SELECT
    disease, -- The disease's key
    lab, -- The test's key
    sign, -- 1 when higher in cases, -1 when lower, 0 when negligible or inconclusive
    effect AS size, -- Cases minus controls
    std_error -- Its standard error
FROM results.disease_sign
WHERE status IN ('ok', 'inconclusive')
