-- Links towards ingredients. Field 8, RELA, is the relation of concept 5 to concept 1; 11 is SAB. No link
-- leads to a brand, whose other products may contain other ingredients.
CREATE OR REPLACE TEMP TABLE export_drug_link AS
SELECT DISTINCT f5 AS concept, f1 AS part
FROM $rrf_file
WHERE f11 = 'RXNORM'
    AND f8 IN (
        'has_ingredient', 'has_part', 'consists_of', 'contains', 'tradename_of', 'form_of',
        'quantified_form_of'
    )
    AND f5 IN (SELECT concept FROM export_drug_concept)
    AND f1 IN (SELECT concept FROM export_drug_concept WHERE kind <> 'brand');
