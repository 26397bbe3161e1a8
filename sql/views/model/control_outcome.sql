-- One row per method and control. results.control_pair is a copy.
CREATE VIEW model.control_outcome AS
SELECT
    m.method, -- default or paper
    c.drug, -- The drug's key
    c.lab, -- The test's key
    c.direction, -- The expected sign
    c.kind, -- The control's label
    e.sign, -- The method's sign
    CASE
        WHEN e.sign IS NULL OR e.status = 'too few patients' THEN 'no data'
        WHEN e.status NOT IN ('ok', 'inconclusive') THEN 'withheld'
        WHEN e.status = 'inconclusive' AND c.direction = 0 THEN 'inconclusive'
        WHEN e.sign = c.direction THEN 'right'
        WHEN e.sign = 0 THEN 'missed'
        ELSE 'wrong'
    END AS outcome -- right, missed, wrong, inconclusive, withheld or no data
FROM model.control AS c
CROSS JOIN (VALUES ('default'), ('paper')) AS m (method)
LEFT JOIN (
    SELECT 'default' AS method, drug, lab, sign, status FROM results.drug_effect
    UNION ALL
    SELECT 'paper', drug, lab, sign, 'ok' FROM paper.drug_effect
) AS e ON e.method = m.method AND e.drug = c.drug AND e.lab = c.lab
