-- One row per drug: how often it was prescribed at the sites whose effects are loaded, except copies.
CREATE VIEW model.loaded_drug_use AS
SELECT
    drug, -- The drug's key
    CAST(sum(n_prescriptions) AS BIGINT) AS n_prescriptions, -- Prescriptions of all its products
    CAST(
        CASE WHEN count(n_patients) = count(*) THEN sum(n_patients) END AS INTEGER
    ) AS n_patients -- Patients, counted once for each product that they had
FROM knowledge.reported_use AS reported
ANTI JOIN model.copied_site AS copied ON copied.name = reported.name AND copied.site = reported.site
GROUP BY drug
