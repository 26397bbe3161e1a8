-- The indication sets on whose laboratory pairs the laboratory evidence improves no metric.
SELECT string_agg(reference || if(harms, ' (where it harms)', ''), ', ' ORDER BY reference)
FROM (
    SELECT reference, bool_or(verdict = 'harms') AS harms
    FROM results.evidence_value
    WHERE evidence = 'laboratory evidence' AND experiment = 'laboratory pairs'
    GROUP BY reference
    HAVING NOT bool_or(verdict = 'helps')
)
