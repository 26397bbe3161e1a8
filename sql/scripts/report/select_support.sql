-- For each listed pair, the three nearest drugs and the three nearest diseases, by reciprocal rank fusion.
WITH fused_neighbor AS (
    SELECT
        drug, disease, entity, neighbour,
        round(sum(1 / (nearness + 2)), 9) AS fused_score,
        first(source ORDER BY nearness, source) AS source,
        first(similarity ORDER BY nearness, source) AS similarity,
        count(*) AS n_sources
    FROM results.candidate_support SEMI JOIN listed_pair USING (drug, disease)
    GROUP BY ALL
)

SELECT disease AS partition_key, drug, entity, neighbour, source, round(similarity, 2) AS similarity, n_sources
FROM fused_neighbor
QUALIFY row_number() OVER (PARTITION BY drug, disease, entity ORDER BY fused_score DESC, neighbour) <= 3
ORDER BY partition_key, drug, entity, fused_score DESC, neighbour
