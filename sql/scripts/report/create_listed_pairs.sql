-- The pairs that fit in the page. Each disease gets an equal share of the pair limit for its top-ranked
-- new drugs. Diseases with laboratory scores get a longer list, and the top drugs by those scores too.
CREATE OR REPLACE TEMP TABLE listed_pair AS
WITH method_score AS (
    SELECT 'laboratory' AS method, drug, disease, score FROM results.lab_score
    UNION ALL
    SELECT 'paper', drug, disease, score FROM paper.score
),

list_length AS (
    SELECT
        (SELECT $pair_limit // greatest(1, count(DISTINCT disease)) FROM results.candidate) AS default_length,
        (SELECT $pair_limit // 10 // greatest(1, count(DISTINCT disease)) FROM method_score) AS lab_length
)

SELECT drug, disease FROM results.candidate, list_length
QUALIFY row_number() OVER (PARTITION BY disease, known ORDER BY rank, drug)
    <= greatest(
        1, default_length * if(known, 10, 1), if(disease IN (SELECT disease FROM method_score), lab_length, 0)
    )
UNION
SELECT drug, disease FROM method_score, list_length
QUALIFY row_number() OVER (PARTITION BY method, disease ORDER BY score DESC, drug)
    <= greatest(1, lab_length)
