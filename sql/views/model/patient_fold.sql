-- One row per patient: the lasso's cross-validation fold, which depends only on the id and the seed.
CREATE VIEW model.patient_fold AS
SELECT
    patient_key, -- The patient
    birth_year, -- Year of birth
    CAST(
        CAST('0x' || substr(
            md5((SELECT value FROM meta.setting WHERE key = 'seed') || ':' || patient_id), 1, 8
        ) AS BIGINT) % (SELECT CAST(value AS INTEGER) FROM meta.setting WHERE key = 'lasso_folds')
    AS INTEGER) AS fold -- From 0
FROM ehr.patient
