-- The name and the ingredients of each concept in the query $roots. The traversal stops at an
-- ingredient, so that a vocabulary's links between ingredients cannot add another.
WITH RECURSIVE root AS MATERIALIZED (SELECT * FROM ($roots)),

reachable (root_concept, concept) AS (
    SELECT DISTINCT concept AS root_concept, concept FROM root
    UNION
    SELECT reachable.root_concept, link.part
    FROM reachable
    JOIN $link_table AS link USING (concept)
    WHERE reachable.concept NOT IN (SELECT concept FROM $concept_table WHERE kind = 'ingredient')
),

ingredient AS (
    SELECT root_concept AS concept, list(DISTINCT name ORDER BY name) AS ingredient_names
    FROM reachable JOIN $concept_table USING (concept)
    WHERE kind = 'ingredient'
    GROUP BY root_concept
)

SELECT code_system, code, name, ingredient_names
FROM root
JOIN $concept_table USING (concept)
LEFT JOIN ingredient USING (concept)
ORDER BY code_system, code, ingredient_names IS NULL, concept
