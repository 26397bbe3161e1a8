-- The evaluation-only indication sets; if there is none, the union of the training sets.
SELECT reference
FROM (
    SELECT DISTINCT reference, reference IN (
        SELECT indication_set FROM knowledge.indication WHERE evaluation_only
    ) AS is_evaluation_only
    FROM results.evaluation
)
QUALIFY is_evaluation_only OR reference = 'training' AND NOT bool_or(is_evaluation_only) OVER ()
ORDER BY reference
