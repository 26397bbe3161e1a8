-- The fields of RankSumGroups: one row per disease and test of the published method.
SELECT
    disease,
    rank_sum.lab,
    paper_disease.n_cases AS disease_case_count,
    CAST(rank_sum.n_cases AS DOUBLE) AS case_count,
    CAST(rank_sum.n_controls AS DOUBLE) AS control_count,
    rank_sum.case_rank_sum,
    rank_sum.tie_term,
    rank_sum.case_mean,
    rank_sum.control_mean
FROM model.rank_sum
JOIN model.paper_disease USING (disease)
ORDER BY disease, rank_sum.lab
