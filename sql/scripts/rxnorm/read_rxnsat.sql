-- Each concept's id and NDCs. The fields are 1 RXCUI, 9 ATN, 10 SAB and 11 ATV. RxNorm's own NDCs
-- have 11 digits; other sources use many formats.
CREATE OR REPLACE TEMP TABLE export_drug_code AS
SELECT 'rxnorm' AS code_system, concept AS code, concept FROM export_drug_concept
UNION
SELECT 'ndc', f11, f1 FROM $rrf_file
WHERE f9 = 'NDC' AND f10 = 'RXNORM' AND f11 IS NOT NULL
    AND f1 IN (SELECT concept FROM export_drug_concept);
