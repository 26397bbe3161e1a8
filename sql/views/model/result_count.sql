-- One row per test and calendar month with results.
CREATE VIEW model.result_count AS
SELECT
    lab, -- The test's key
    CAST(floor(
        floor((epoch(measured_at) + 60 * CAST(coalesce(measured_at_offset, 0) AS INTEGER)) / 86400) / 30.4375
    ) AS INTEGER) AS month, -- Mean-length months from 1970 to the local day
    count(*) AS n_results -- Results
FROM ehr.lab_result
GROUP BY 1, 2
