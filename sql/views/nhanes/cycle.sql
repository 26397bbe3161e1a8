-- One row per loaded cycle of the survey, with its counts.
CREATE VIEW nhanes.cycle AS
SELECT
    cycle, -- Such as 1999-2000
    count(*) AS n_participants, -- Participants of every age
    (
        SELECT count(DISTINCT lab) FROM nhanes.lab_source WHERE lab_source.cycle = participant.cycle
    ) AS n_labs, -- Tests measured
    (
        SELECT count(DISTINCT answer.disease)
        FROM nhanes.answer_code AS answer
        JOIN nhanes.cycle_variable ON cycle_variable.variable_id = answer.variable_id
        WHERE cycle_variable.cycle = participant.cycle AND answer.is_case
    ) AS n_diseases, -- Conditions asked about
    bool_or(seqn IN (SELECT seqn FROM nhanes.prescription)) AS has_prescriptions -- Whether it has medicine names
FROM nhanes.participant
GROUP BY cycle
