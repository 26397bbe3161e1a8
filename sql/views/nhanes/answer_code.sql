-- One row per disease, cycle, question and answer code that defines a case or a control. Refused,
-- unknown and borderline answers have no row, so they define neither.
CREATE VIEW nhanes.answer_code AS
WITH code_list AS (
    SELECT disease, variable, true AS is_case, coalesce(yes_answers, '1') AS codes FROM nhanes.question
    UNION ALL
    SELECT disease, variable, false AS is_case, coalesce(no_answers, '2') AS codes FROM nhanes.question
)

SELECT
    lower(code_list.disease) AS disease, -- The disease's key
    cycle_variable.variable_id, -- The cycle and question
    CAST(unnest(regexp_extract_all(code_list.codes, '\d+')) AS DOUBLE) AS code, -- The answer's numeric code
    code_list.is_case, -- True for a case, false for a control
    lower(code_list.disease) IN (
        SELECT lower(disease) FROM nhanes.question WHERE in_paper
    ) AS in_paper -- One of the published method's diseases
FROM code_list
JOIN nhanes.cycle_variable ON cycle_variable.variable = upper(code_list.variable)
