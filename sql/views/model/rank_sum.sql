-- One row per disease and test: the group statistics of the rank-sum test (equation 1).
CREATE VIEW model.rank_sum AS
SELECT
    disease, -- The disease's key
    lab, -- The test's key
    CAST(sum(n_cases) AS BIGINT) AS n_cases, -- Cases with a result
    CAST(sum(n_tied - n_cases) AS BIGINT) AS n_controls, -- Controls with a result
    sum(midrank * n_cases) AS case_rank_sum, -- The sum of the cases' ranks
    CAST(
        sum(CAST(n_tied AS HUGEINT) * n_tied * n_tied - n_tied) AS DOUBLE
    ) AS tie_term, -- The sum of t^3 - t over groups of t ties
    sum(value * n_cases) / nullif(sum(n_cases), 0) AS case_mean, -- The cases' mean result
    sum(value * (n_tied - n_cases)) / nullif(sum(n_tied - n_cases), 0) AS control_mean -- The controls' mean result
FROM model.rank_tie
GROUP BY disease, lab
