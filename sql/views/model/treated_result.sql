-- One row per participant and test that their medicines affect. Each class counts once, and
-- the classes are summed as decimals, so that their order cannot change the sum.
CREATE VIEW model.treated_result AS
WITH exposure AS (
    SELECT DISTINCT prescription.seqn, medicine_class.drug_class
    FROM nhanes.prescription
    JOIN nhanes.medicine_class ON medicine_class.medicine = prescription.medicine
)

SELECT
    exposure.seqn, -- The participant
    change.lab, -- The test's key
    CAST(
        sum(CAST(change.log_ratio AS DECIMAL(18, 12))) AS DOUBLE
    ) AS log_ratio -- The logarithm of the measured over the untreated value
FROM exposure
JOIN model.treatment_change AS change ON change.drug_class = exposure.drug_class
GROUP BY exposure.seqn, change.lab
