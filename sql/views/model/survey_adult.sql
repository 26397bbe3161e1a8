-- One row per participant in the default method: examined, aged 20 or more and not pregnant.
CREATE VIEW model.survey_adult AS
SELECT
    seqn, -- The participant
    cycle, -- Their cycle
    least(age, 80) AS age, -- In years, top-coded at 80 in every cycle
    sex = 'female' AS is_female, -- Their sex
    coalesce(ethnicity, 0) AS ethnicity, -- CDC's code RIDRETH1, or 0 when unknown
    exam_weight, -- Their sampling weight in the pooled cycles
    dense_rank() OVER (ORDER BY cycle, stratum) - 1 AS stratum_number, -- From 0, across cycles
    dense_rank() OVER (ORDER BY cycle, stratum, psu) - 1 AS psu_number, -- From 0, across strata
    bool_or(seqn IN (SELECT seqn FROM nhanes.prescription)) OVER (
        PARTITION BY cycle
    ) AS has_prescriptions -- Whether their cycle has medicine names
FROM nhanes.participant
WHERE age >= 20 AND NOT is_pregnant AND exam_weight > 0
    AND sex IS NOT NULL AND stratum IS NOT NULL AND psu IS NOT NULL
