-- One row per disease of the published method that the loaded survey asks about.
CREATE VIEW model.paper_disease AS
SELECT
    disease, -- The disease's key
    CAST(count_if(is_case) AS BIGINT) AS n_cases -- Participants who report it
FROM nhanes.diagnosis
WHERE in_paper
GROUP BY disease
