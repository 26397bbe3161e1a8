-- Defines source_prescription from an adapter's `drug_entry`, which has the staging columns and:
--   drug_key       the product's ingredients, whatever its route
--   is_dose        an administration, or a dispense without a supply
--   covered_until  the last time that an order in force states; NULL for any other row
-- A dose within an order of the same drug repeats it. Any other dose counts as exposure.

CREATE TEMP TABLE order_coverage AS
SELECT
    patient_id,
    drug_key,
    CAST(started_at AS DATE) AS start_day,
    max(max(CAST(covered_until AS DATE))) OVER (PARTITION BY patient_id, drug_key ORDER BY start_day) AS last_day,
    CASE WHEN min(route) = max(route) THEN min(route) END AS route
FROM drug_entry
WHERE covered_until >= started_at AND exclusion_reason IS NULL AND NOT is_dose
    AND patient_id IN (SELECT d.patient_id FROM drug_entry AS d WHERE d.is_dose)
GROUP BY patient_id, drug_key, start_day;

CREATE TEMP TABLE matched_dose AS
SELECT d.* REPLACE (
    coalesce(d.route, o.route) AS route,
    coalesce(d.exclusion_reason, CASE WHEN CAST(coalesce(d.ended_at, d.started_at) AS DATE) <= o.last_day
        THEN 'a dose, where orders give the exposure'
    END) AS exclusion_reason
)
FROM (FROM drug_entry WHERE is_dose) AS d
ASOF LEFT JOIN order_coverage AS o
    ON o.patient_id = d.patient_id AND o.drug_key = d.drug_key AND CAST(d.started_at AS DATE) >= o.start_day;

CREATE TEMP VIEW source_prescription AS
SELECT * EXCLUDE (drug_key, is_dose, covered_until)
FROM (FROM drug_entry WHERE NOT is_dose UNION ALL FROM matched_dose);
