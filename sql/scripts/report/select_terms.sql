-- One row per listed pair and test of its laboratory score.
SELECT disease AS partition_key, drug, lab, contribution
FROM results.lab_score_term SEMI JOIN listed_pair USING (drug, disease)
ORDER BY partition_key, drug, abs(contribution) DESC, lab
