-- The keys whose results depend on a small cell. stage_tables.sql suppresses them.

-- The name of a rare drug or test itself discloses data of a few patients, and may be a free-text note.
CREATE TEMP TABLE rare_drug AS
SELECT drug FROM results.drug_use WHERE is_small_cell(coalesce(n_patients, n_prescriptions));

CREATE TEMP TABLE rare_lab AS
SELECT lab FROM results.lab_fit WHERE n_patients = 0 OR is_small_cell(n_patients);

-- Rare drugs that occur in neither the indications nor the similarities. Other rare drugs stay ranked.
CREATE TEMP TABLE record_only_rare_drug AS
SELECT drug FROM rare_drug EXCEPT SELECT name FROM model.ddr_entity WHERE entity = 'drug';

CREATE TEMP MACRO is_common_pair(drug_key, lab_key) AS
    drug_key NOT IN (FROM rare_drug) AND lab_key NOT IN (FROM rare_lab);

-- With no patient both exposed and unexposed, an estimate can still depend on a few who had other drugs.
CREATE TEMP TABLE small_effect AS
SELECT drug, lab FROM results.drug_effect
WHERE is_small_cell(n_patients) OR (n_patients = 0 AND effect IS NOT NULL) OR NOT is_common_pair(drug, lab);

CREATE TEMP TABLE small_paper_effect AS
FROM small_effect UNION SELECT drug, lab FROM results.drug_effect WHERE n_patients = 0;

CREATE TEMP TABLE small_sign AS
SELECT disease, lab FROM results.disease_sign WHERE is_small_cell(n_cases) OR is_small_cell(n_controls);

CREATE TEMP TABLE small_paper_sign AS
SELECT disease, lab FROM paper.disease_sign WHERE is_small_cell(n_cases) OR is_small_cell(n_controls);

-- Subtracting a score's other terms would recover the suppressed term, so the whole score is suppressed.
CREATE TEMP TABLE small_score AS
SELECT drug, disease FROM results.lab_score_term SEMI JOIN small_effect USING (drug, lab)
UNION
SELECT drug, disease FROM results.lab_score_term SEMI JOIN small_sign USING (disease, lab);

CREATE TEMP TABLE small_paper_score AS
SELECT drug, disease FROM paper.score_term SEMI JOIN small_paper_effect USING (drug, lab)
UNION
SELECT drug, disease FROM paper.score_term SEMI JOIN small_paper_sign USING (disease, lab);

-- A block's mean and its other scores would recover a suppressed score.
CREATE TEMP TABLE small_block AS
WITH pair AS (
    SELECT unnest(['candidate', 'laboratory']) AS method, drug, disease FROM small_score
    UNION ALL
    SELECT 'paper', drug, disease FROM small_paper_score
)

SELECT DISTINCT pair.method, drugs.cluster AS drug_cluster, diseases.cluster AS disease_cluster
FROM pair
JOIN results.score_cluster AS drugs
    ON (drugs.method, drugs.entity, drugs.name) = (pair.method, 'drug', pair.drug)
JOIN results.score_cluster AS diseases
    ON (diseases.method, diseases.entity, diseases.name) = (pair.method, 'disease', pair.disease);

-- Laboratory profiles that contain a suppressed sign.
CREATE TEMP TABLE small_profile AS
SELECT 'drug' AS entity, drug AS name
FROM results.drug_effect SEMI JOIN small_effect USING (drug, lab) WHERE sign <> 0
UNION
SELECT 'disease', disease
FROM results.disease_sign SEMI JOIN small_sign USING (disease, lab) WHERE sign <> 0;

-- Subgroups of a drug's patients and of a test's patients. A total is set to NULL if subtracting one
-- of its subgroups gives a small cell.
CREATE TEMP TABLE patient_subgroup AS
SELECT drug, lab, n_patients AS subgroup_count FROM results.drug_effect
UNION SELECT drug, lab, n_patients FROM results.drug_effect_course
UNION SELECT drug, lab, n_patients FROM results.drug_effect_sensitivity;
