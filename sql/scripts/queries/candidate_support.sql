-- The five neighbors that support one pair most, with each similarity source that links them.
-- A laboratory profile has a low weight, because one shared test can make two profiles similar.
WITH support AS (
    SELECT
        *,
        sum(if(source = 'laboratory profile', 0.1, 1) / (nearness + 2))
            OVER (PARTITION BY neighbour) AS support_weight
    FROM results.candidate_support
    WHERE drug = $drug AND disease = $disease AND entity = $entity
)

SELECT neighbour AS $entity_column, source, similarity, nearness
FROM support
QUALIFY dense_rank() OVER (ORDER BY round(support_weight, 9) DESC, neighbour) <= 5
ORDER BY round(support_weight, 9) DESC, neighbour, nearness, source
