-- Add rows for the drugs that are too rare to enter the design, and set every row's unit.
INSERT INTO results.drug_effect BY NAME
SELECT drug, lab, 0 AS sign, 'too few patients' AS status
FROM (SELECT drug FROM results.drug_use EXCEPT SELECT drug FROM results.drug_effect)
CROSS JOIN (SELECT DISTINCT lab FROM results.drug_effect)
ORDER BY lab, drug;

UPDATE results.drug_effect AS e SET unit = l.unit FROM vocab.lab AS l WHERE l.lab = e.lab;
