-- One row per method and type of control: the count of each outcome.
CREATE VIEW results.control_summary AS
SELECT
    method, -- default or paper
    CASE WHEN direction = 0 THEN 'negative' ELSE 'positive' END AS controls, -- Expected: no effect, or one
    count(*) FILTER (WHERE outcome = 'right') AS n_right, -- The expected sign, 0 included
    count(*) FILTER (WHERE outcome = 'missed') AS n_missed, -- No sign where one was expected
    count(*) FILTER (WHERE outcome = 'wrong') AS n_wrong, -- The opposite sign, or one where none was expected
    count(*) FILTER (WHERE outcome = 'withheld') AS n_withheld, -- A diagnostic failed
    count(*) FILTER (WHERE outcome = 'no data') AS n_no_data, -- Absent, or too few patients
    count(*) FILTER (WHERE outcome = 'inconclusive')
        AS n_inconclusive -- Negative controls with no sign, whose interval does not exclude an effect
FROM results.control_pair
GROUP BY 1, 2
