-- One row per listed pair.
SELECT
    disease AS partition_key,
    drug,
    candidate.* EXCLUDE (drug, disease),
    lab.ci_low AS lab_low,
    lab.ci_high AS lab_high,
    paper.score AS paper_score,
    paper.opposes AS paper_opposes,
    paper.worsens AS paper_worsens
FROM listed_pair
LEFT JOIN results.candidate USING (drug, disease)
LEFT JOIN results.lab_score AS lab USING (drug, disease)
LEFT JOIN paper.score AS paper USING (drug, disease)
ORDER BY partition_key, candidate.rank, paper.score DESC, drug
