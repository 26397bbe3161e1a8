-- Create the tables that drug_mapping.py fills, and return each distinct product with its row count.
CREATE TEMP TABLE mapped_product (
    product_id INTEGER, name VARCHAR, route VARCHAR, form VARCHAR, rxnorm VARCHAR, ndc VARCHAR,
    concept_id VARCHAR, drop_reason VARCHAR
);

CREATE TEMP TABLE product_ingredient (product_id INTEGER, drug VARCHAR, route VARCHAR);

SELECT name, route, form, rxnorm, ndc, concept_id, count(*)
FROM staged_prescription
WHERE exclusion_reason IS NULL
GROUP BY ALL
ORDER BY ALL
