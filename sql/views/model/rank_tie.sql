-- One row per disease, test and distinct result of the published method: a group of tied ranks.
-- It includes every case and control, at every age, without weights or calibration.
CREATE VIEW model.rank_tie AS
WITH diagnosis AS MATERIALIZED (
    SELECT seqn, disease, is_case FROM nhanes.diagnosis WHERE in_paper
),

-- Participants with identical answers are aggregated under one representative, so that each result
-- is read once rather than once per disease.
answer_pattern AS (
    SELECT seqn, min(seqn) OVER (PARTITION BY answers) AS representative
    FROM (
        SELECT seqn, list_sort(list(concat(is_case, disease))) AS answers FROM diagnosis GROUP BY seqn
    )
),

frequency AS (
    SELECT answer_pattern.representative, result.lab_number, result.value, count(*) AS result_count
    FROM nhanes.lab_result AS result
    JOIN answer_pattern ON answer_pattern.seqn = result.seqn
    WHERE result.in_paper
    GROUP BY answer_pattern.representative, result.lab_number, result.value
),

tie AS (
    SELECT diagnosis.disease, frequency.lab_number, frequency.value, sum(frequency.result_count) AS n_tied,
        sum(CASE WHEN diagnosis.is_case THEN frequency.result_count ELSE 0 END) AS n_cases
    FROM frequency
    JOIN diagnosis ON diagnosis.seqn = frequency.representative
    GROUP BY diagnosis.disease, frequency.lab_number, frequency.value
)

SELECT
    disease, -- The disease's key
    lab, -- The test's key
    value, -- The result
    CAST(n_tied AS BIGINT) AS n_tied, -- Cases and controls with that result
    CAST(n_cases AS BIGINT) AS n_cases, -- The cases among them
    CAST(
        sum(n_tied) OVER (PARTITION BY disease, lab ORDER BY value) - (n_tied - 1) / 2 AS DOUBLE
    ) AS midrank -- Their mean rank
FROM tie
JOIN (SELECT DISTINCT lab_number, lab FROM nhanes.lab_source) USING (lab_number)
