-- One row per participant and test, in the standard unit. Repeated readings are averaged.
CREATE VIEW nhanes.lab_result AS
SELECT
    seqn, -- The participant
    lab, -- The test's key
    lab_number, -- The test's zero-based index in alphabetical order
    in_paper, -- One of the published method's tests
    response.value * factor AS value, -- As CDC published it
    CASE WHEN response.value * factor BETWEEN possible_low AND possible_high
        THEN response.value * slope + intercept
    END AS calibrated_value, -- With CDC's calibration; NULL if impossible, such as a blood pressure of 0
    subsample_weight -- Overrides the participant's exam_weight unless NULL
FROM nhanes.response
JOIN nhanes.lab_source USING (variable_id)
WHERE NOT is_repeated
UNION ALL
SELECT seqn, lab, lab_number, in_paper,
    round(avg(response.value * factor), 9),
    round(
        avg(response.value * slope + intercept)
            FILTER (response.value * factor BETWEEN possible_low AND possible_high),
        9
    ),
    min(subsample_weight)
FROM nhanes.response
JOIN nhanes.lab_source USING (variable_id)
WHERE is_repeated
GROUP BY seqn, lab, lab_number, in_paper
