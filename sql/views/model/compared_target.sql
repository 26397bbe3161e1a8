-- One row per compared drug and target of its profile: its mechanism-of-action targets. A drug with
-- none uses up to 10 others, curated first and then by potency, except assay hits above 1 micromolar.
CREATE VIEW model.compared_target AS
WITH evidence AS (
    SELECT drug, protein, sequence, bool_or(is_mechanism) AS is_mechanism,
        bool_or(source = 'drugbank') AS is_curated, max(activity) AS activity
    FROM knowledge.target
    JOIN knowledge.protein USING (protein)
    JOIN knowledge.compared ON entity = 'drug' AND entity_key = drug
    GROUP BY drug, protein, sequence
)

SELECT
    drug, -- The drug's key
    protein, -- The UniProt accession
    sequence -- Its amino acid sequence
FROM evidence
WHERE is_mechanism OR is_curated OR activity >= 6
QUALIFY is_mechanism OR (
    NOT bool_or(is_mechanism) OVER (PARTITION BY drug)
    AND row_number() OVER (
        PARTITION BY drug ORDER BY is_curated DESC, activity DESC NULLS LAST, protein
    ) <= 10
)
