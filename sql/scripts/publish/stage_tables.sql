-- The allow-list: copy every publishable table into the database `staged`, without small cells.
-- extract.py then drops the rows of unknown drugs, rounds patient counts and removes control
-- characters, in every table.
-- Rows are sorted, so that a filter on one drug or disease skips the other row groups.
CREATE SCHEMA staged.meta;
CREATE SCHEMA staged.vocab;
CREATE SCHEMA staged.knowledge;
CREATE SCHEMA staged.paper;
CREATE SCHEMA staged.results;

-- Drug effects

CREATE TABLE staged.results.drug_effect AS
SELECT
    drug, lab, sign, effect, unit, std_error, ci_low, ci_high, p_value, q_value, n_patients, status,
    baseline
FROM results.drug_effect ANTI JOIN small_effect USING (drug, lab)
UNION ALL BY NAME
SELECT drug, lab, 0 AS sign, unit, 'suppressed' AS status
FROM results.drug_effect SEMI JOIN small_effect USING (drug, lab)
WHERE is_common_pair(drug, lab)
ORDER BY drug, lab;

CREATE TABLE staged.paper.drug_effect AS
SELECT drug, lab, sign, effect, p_value, penalty
FROM paper.drug_effect ANTI JOIN small_paper_effect USING (drug, lab)
ORDER BY drug, lab;

CREATE TABLE staged.results.drug_use AS
SELECT
    drug,
    n_prescriptions,
    CASE
        WHEN NOT has_small_difference(n_prescriptions, n_patients) AND NOT EXISTS (
            SELECT 1 FROM patient_subgroup AS subgroup
            WHERE subgroup.drug = total.drug AND has_small_difference(total.n_patients, subgroup_count)
        ) THEN n_patients
    END AS n_patients
FROM results.drug_use AS total ANTI JOIN rare_drug USING (drug)
ORDER BY drug;

CREATE TABLE staged.results.lab_fit AS
SELECT
    lab,
    within_sd,
    lag_days,
    n_results,
    CASE
        WHEN NOT EXISTS (
            SELECT 1 FROM patient_subgroup AS subgroup
            WHERE subgroup.lab = total.lab AND has_small_difference(total.n_patients, subgroup_count)
        ) THEN n_patients
    END AS n_patients
FROM results.lab_fit AS total ANTI JOIN rare_lab USING (lab)
ORDER BY lab;

CREATE TABLE staged.results.drug_effect_course AS
SELECT drug, lab, period, after_day, through_day, level, ci_low, ci_high, n_patients
FROM results.drug_effect_course ANTI JOIN small_effect USING (drug, lab)
WHERE n_patients > 0 AND NOT is_small_cell(n_patients)
ORDER BY drug, lab, period, after_day;

-- The column `value` is omitted: it is a level of the event study, possibly of a suppressed window.
CREATE TABLE staged.results.drug_effect_diagnostic AS
SELECT
    drug,
    lab,
    diagnostic,
    outcome,
    CASE
        WHEN detail IS NOT NULL AND NOT EXISTS (
            FROM (FROM rare_drug UNION FROM unknown_drug) AS withheld WHERE contains(detail, withheld.drug)
        ) THEN detail
    END AS detail
FROM results.drug_effect_diagnostic ANTI JOIN small_effect USING (drug, lab)
ORDER BY drug, lab, diagnostic;

CREATE TABLE staged.results.drug_effect_sensitivity AS
SELECT
    drug, lab, refit.effect, refit.std_error, refit.ci_low, refit.ci_high, refit.p_value,
    CASE WHEN NOT has_small_difference(main_fit.n_patients, refit.n_patients) THEN refit.n_patients END AS n_patients
FROM results.drug_effect_sensitivity AS refit
JOIN results.drug_effect AS main_fit USING (drug, lab)
ANTI JOIN small_effect USING (drug, lab)
WHERE NOT is_small_cell(refit.n_patients)
ORDER BY drug, lab;

CREATE TABLE staged.results.pooled_effect AS
SELECT
    drug, lab, sign, effect, unit, std_error, ci_low, ci_high, p_value, q_value, n_patients, status,
    n_sites, n_sites_withheld, tau_squared, i_squared, cochran_q, heterogeneity_p_value
FROM results.pooled_effect
WHERE NOT is_small_cell(n_patients) AND drug NOT IN (FROM rare_drug)
ORDER BY drug, lab;

CREATE TABLE staged.results.control_pair AS
SELECT method, drug, lab, direction, kind, sign, outcome
FROM results.control_pair ANTI JOIN small_paper_effect USING (drug, lab)
ORDER BY method, drug, lab;

CREATE TABLE staged.results.calibration AS
SELECT n_controls, bias, spread FROM results.calibration;

CREATE TABLE staged.results.calibrated_effect AS
SELECT drug, lab, p_value, calibrated_p_value
FROM results.calibrated_effect ANTI JOIN small_effect USING (drug, lab)
ORDER BY drug, lab;

-- Disease signs

CREATE TABLE staged.results.disease_sign AS
SELECT
    disease, lab, sign, effect, std_error, ci_low, ci_high, p_value, q_value, n_cases, n_controls,
    status
FROM results.disease_sign ANTI JOIN small_sign USING (disease, lab)
UNION ALL BY NAME
SELECT disease, lab, 0 AS sign, 'suppressed' AS status FROM small_sign
ORDER BY disease, lab;

CREATE TABLE staged.results.disease_sign_detail AS
FROM results.disease_sign_detail ANTI JOIN small_sign USING (disease, lab) ORDER BY disease, lab;

CREATE TABLE staged.paper.disease_sign AS
SELECT disease, lab, sign, u, p_value, n_cases, n_controls, status
FROM paper.disease_sign ANTI JOIN small_paper_sign USING (disease, lab)
UNION ALL BY NAME
SELECT disease, lab, 0 AS sign, 'suppressed' AS status FROM small_paper_sign
ORDER BY disease, lab;

CREATE TABLE staged.results.lab_correlation AS FROM results.lab_correlation ORDER BY lab, other_lab;

-- Scores and the ranking

CREATE TABLE staged.paper.score AS
FROM paper.score ANTI JOIN small_paper_score USING (drug, disease) ANTI JOIN rare_drug USING (drug)
ORDER BY disease, drug;

CREATE TABLE staged.results.lab_score AS
FROM results.lab_score ANTI JOIN small_score USING (drug, disease) ANTI JOIN rare_drug USING (drug)
ORDER BY disease, drug;

CREATE TABLE staged.results.lab_score_term AS
FROM results.lab_score_term ANTI JOIN small_score USING (drug, disease) ORDER BY disease, drug, lab;

CREATE TABLE staged.results.candidate AS
SELECT candidate.* REPLACE (CASE WHEN rare.drug IS NULL THEN lab_score END AS lab_score)
FROM results.candidate
ANTI JOIN small_score USING (drug, disease)
ANTI JOIN record_only_rare_drug USING (drug)
LEFT JOIN rare_drug AS rare ON rare.drug = candidate.drug
ORDER BY candidate.disease, candidate.rank, candidate.drug;

-- The previous ranking may come from other records or settings, so its names and scores are omitted.
CREATE TABLE staged.results.candidate_move AS
SELECT drug, disease, movement, previous_rank, rank, score, known
FROM results.candidate_move SEMI JOIN staged.results.candidate USING (drug, disease)
ORDER BY disease, drug;

CREATE TABLE staged.results.neighbour AS
FROM results.neighbour
WHERE (entity = 'disease' OR (name NOT IN (FROM unknown_drug) AND neighbour NOT IN (FROM unknown_drug)))
    AND (
        source <> 'laboratory profile'
        OR ((entity, name) NOT IN (FROM small_profile) AND (entity, neighbour) NOT IN (FROM small_profile))
    )
ORDER BY entity, name, source, nearness, neighbour;

CREATE TABLE staged.results.score_cluster AS
FROM results.score_cluster
WHERE entity = 'disease'
    OR (
        name NOT IN (FROM record_only_rare_drug UNION FROM unknown_drug)
        AND (method = 'candidate' OR name NOT IN (FROM rare_drug))
    )
ORDER BY method, entity, position;

CREATE TABLE staged.results.score_block AS
FROM results.score_block ANTI JOIN small_block USING (method, drug_cluster, disease_cluster)
ORDER BY ALL;

-- Tables from indications and similarities alone, and means over many pairs

CREATE TABLE staged.results.known_indication AS FROM results.known_indication ORDER BY disease, drug;
CREATE TABLE staged.results.ddr_score AS FROM results.ddr_score ORDER BY disease, drug;
CREATE TABLE staged.results.drug_group AS FROM results.drug_group ORDER BY ALL;
CREATE TABLE staged.results.disease_group AS FROM results.disease_group ORDER BY ALL;
CREATE TABLE staged.results.source_weight AS FROM results.source_weight ORDER BY ALL;
CREATE TABLE staged.results.source_weight_spread AS FROM results.source_weight_spread ORDER BY ALL;
CREATE TABLE staged.results.leave_disease_out AS FROM results.leave_disease_out ORDER BY ALL;
CREATE TABLE staged.results.evaluation AS FROM results.evaluation ORDER BY ALL;
CREATE TABLE staged.results.evidence_value AS FROM results.evidence_value ORDER BY ALL;
CREATE TABLE staged.results.roc_point AS FROM results.roc_point ORDER BY ALL;

-- Terms, credits and provenance, without paths, file hashes or the records' source names

CREATE TABLE staged.vocab.lab AS
SELECT lab, name, unit, typical_sd, in_paper FROM vocab.lab ORDER BY lab;

CREATE TABLE staged.vocab.disease_name AS
SELECT name, disease FROM vocab.disease_name
WHERE name <> disease AND disease IN (SELECT disease FROM staged.results.candidate)
ORDER BY name;

CREATE TABLE staged.knowledge.source AS
SELECT source, max(release) AS release, licence, non_commercial, credit
FROM knowledge.source
GROUP BY ALL
ORDER BY ALL;

CREATE TABLE staged.meta.run AS
SELECT run_id, command, started_at, seconds, version, seed FROM meta.run ORDER BY run_id;

CREATE TABLE staged.meta.setting AS
SELECT
    key,
    CASE
        WHEN value = default_value THEN value
        WHEN key NOT IN ('spark_master', 'spark_records') AND NOT regexp_matches(value, '[/\\]') THEN value
    END AS value,
    default_value,
    description
FROM meta.setting
ORDER BY key;

-- Exact totals of patient-level rows would recover suppressed counts, here and in other tables.
CREATE TABLE staged.meta.attrition AS
SELECT
    kind,
    name,
    step,
    outcome,
    reason,
    CASE
        WHEN n_rows = 0 OR kind IN (
            'controls', 'disease similarity', 'diseases', 'drug similarity', 'effects', 'indications',
            'knowledge', 'rxnorm', 'terms'
        ) THEN n_rows
        WHEN outcome <> 'dropped' THEN nullif((n_rows + 50) // 100 * 100, 0)
        WHEN NOT is_small_cell(n_rows) THEN round_count(n_rows)
    END AS n_rows
FROM meta.attrition
ORDER BY kind, name, step, outcome DESC, reason;
