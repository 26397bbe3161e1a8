-- One row per drug with effects and disease with signs: equation 7 of the connectivity map paper.
CREATE VIEW model.paper_score AS
SELECT
    drugs.drug, -- The drug's key
    diseases.disease, -- The disease's key
    CAST(coalesce(sum(points), 0) AS INTEGER) AS score, -- Tests opposed minus tests worsened
    CAST(count(*) FILTER (points > 0) AS INTEGER) AS n_opposed, -- Tests with opposite signs
    CAST(count(*) FILTER (points < 0) AS INTEGER) AS n_worsened, -- Tests with equal signs
    string_agg(lab, ', ' ORDER BY lab) FILTER (points > 0) AS opposes, -- The opposed tests' keys
    string_agg(lab, ', ' ORDER BY lab) FILTER (points < 0) AS worsens -- The worsened tests' keys
FROM (SELECT DISTINCT drug FROM paper.drug_effect) AS drugs
CROSS JOIN (SELECT DISTINCT disease FROM paper.disease_sign WHERE status = 'ok') AS diseases
LEFT JOIN paper.score_term AS term ON term.drug = drugs.drug AND term.disease = diseases.disease
GROUP BY drugs.drug, diseases.disease
