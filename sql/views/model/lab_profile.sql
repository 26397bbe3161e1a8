-- One row per drug or disease and test with a sign: its laboratory profile. Magnitudes are relative to the
-- test's median and saturate, so that neither units nor one extreme effect determine the direction.
CREATE VIEW model.lab_profile AS
WITH signed_effect AS (
    SELECT 'drug' AS entity, drug AS name, lab, sign, abs(effect) AS magnitude
    FROM results.drug_effect
    WHERE sign <> 0
    UNION ALL
    SELECT 'disease', disease, lab, sign, abs(effect)
    FROM results.disease_sign
    WHERE sign <> 0
)

SELECT
    entity, -- drug or disease
    name, -- Its key
    lab, -- The test's key
    CAST(
        sign * coalesce(magnitude / nullif(magnitude + median(magnitude) OVER (PARTITION BY entity, lab), 0), 0.5)
        AS DOUBLE
    ) AS shift -- From -1 to 1
FROM signed_effect
