-- One row per control pair. Loaded controls take precedence over bundled ones.
CREATE VIEW model.control AS
SELECT
    drug, -- The drug's key
    lab, -- The test's key
    direction, -- 1 raises, -1 lowers, 0 no effect
    kind -- The control's label
FROM (
    SELECT drug, lab, direction, kind, 0 AS precedence, name FROM knowledge.loaded_control
    UNION ALL
    SELECT drug, lab, direction, kind, 1, origin FROM vocab.control
)
QUALIFY row_number() OVER (PARTITION BY drug, lab ORDER BY precedence, name) = 1
