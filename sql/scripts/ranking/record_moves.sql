-- Record the rank changes since the previous ranking, then save the new one. The first ranking has no moves.
-- A temporary table gives the optimizer an exact row count, so the join does not hash every candidate.
CREATE TEMP TABLE tracked_pair AS
SELECT drug, disease FROM meta.last_ranking WHERE rank <= $max_tracked_rank
UNION
SELECT drug, disease FROM results.candidate WHERE rank <= $max_tracked_rank;

INSERT INTO results.candidate_move
SELECT
    drug,
    disease,
    CASE
        WHEN previous.rank IS NULL OR previous.rank > $max_tracked_rank THEN 'entered'
        WHEN latest.rank IS NULL OR latest.rank > $max_tracked_rank THEN 'left'
        WHEN latest.rank < previous.rank THEN 'rose'
        ELSE 'fell'
    END,
    previous.rank AS previous_rank,
    latest.rank AS latest_rank,
    previous.score AS previous_score,
    latest.score AS latest_score,
    latest.known
FROM tracked_pair
LEFT JOIN meta.last_ranking AS previous USING (drug, disease)
LEFT JOIN results.candidate AS latest USING (drug, disease)
WHERE previous.rank IS DISTINCT FROM latest.rank AND EXISTS (FROM meta.last_ranking)
ORDER BY disease, drug;

DROP TABLE tracked_pair;

DELETE FROM meta.last_ranking;

INSERT INTO meta.last_ranking
SELECT drug, disease, rank, score FROM results.candidate WHERE rank <= $max_saved_rank;
