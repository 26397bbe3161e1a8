-- One row per loaded site that is a publication of health records.
CREATE TABLE knowledge.reported_publication (
    name VARCHAR NOT NULL, -- The load's --name
    site VARCHAR NOT NULL, -- The site
    database_id VARCHAR NOT NULL -- Identifies the publishing database: when it first loaded records, in UTC
);

-- Earlier loads accepted estimates that had never been thresholded as significant.
UPDATE knowledge.reported_effect SET status = 'no error or p-value'
WHERE status = 'ok' AND (name, site) IN (
    SELECT (name, site)
    FROM knowledge.reported_effect
    GROUP BY name, site
    HAVING count(effect) > 0
        AND count(coalesce(std_error, p_value, q_value)) = 0
        AND count(*) FILTER (effect = 0 OR sign = 0 OR status = 'inconclusive') = 0
);

COMMENT ON COLUMN knowledge.reported_effect.status IS 'ok, inconclusive, or why the sign is withheld';
COMMENT ON COLUMN results.drug_effect.status IS 'ok, inconclusive, or why the sign is withheld';
COMMENT ON COLUMN results.pooled_effect.status IS 'ok, inconclusive, or why the sign is withheld';
COMMENT ON COLUMN results.disease_sign.status IS 'ok, inconclusive, or why the sign is withheld';
COMMENT ON COLUMN results.drug_effect.sign IS '1 raises the test, -1 lowers it, 0 negligible, inconclusive or withheld';
COMMENT ON COLUMN results.pooled_effect.sign IS '1 raises the test, -1 lowers it, 0 negligible, inconclusive or withheld';
COMMENT ON COLUMN results.control_pair.outcome IS 'right, missed, wrong, inconclusive, withheld or no data';
