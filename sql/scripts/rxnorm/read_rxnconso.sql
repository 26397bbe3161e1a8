-- RxNorm's own concepts. The fields are 1 RXCUI, 12 SAB, 13 TTY and 15 STR. Obsolete concepts are kept,
-- because old records use them. Synonyms and dose forms are excluded.
CREATE OR REPLACE TEMP TABLE export_drug_concept AS
SELECT
    f1 AS concept,
    min(f15) AS name,
    CASE min(f13)
        WHEN 'IN' THEN 'ingredient' WHEN 'PIN' THEN 'salt' WHEN 'BN' THEN 'brand' ELSE 'product'
    END AS kind
FROM $rrf_file
WHERE f12 = 'RXNORM' AND f15 IS NOT NULL AND f13 NOT IN ('SY', 'TMSY', 'PSN', 'ET', 'DF', 'DFG')
GROUP BY f1;
