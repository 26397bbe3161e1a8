-- One row per participant and disease with a definite answer.
CREATE VIEW nhanes.diagnosis AS
SELECT
    response.seqn, -- The participant
    answer.disease, -- The disease's key
    bool_or(answer.is_case) AS is_case, -- True for a case, false for a control
    answer.in_paper -- One of the published method's diseases
FROM nhanes.response
JOIN nhanes.answer_code AS answer
    ON answer.variable_id = response.variable_id AND answer.code = response.value
GROUP BY response.seqn, answer.disease, answer.in_paper
