-- One row per loaded site whose estimates are exactly an earlier site's, and so are not counted.
CREATE VIEW model.copied_site AS
SELECT
    name, -- The load's --name
    site -- The copy
FROM (
    SELECT name, site, sum(hash(product, lab, sign, effect, std_error, n_patients)) AS content_hash
    FROM knowledge.reported_effect
    GROUP BY name, site
) AS site_hash
QUALIFY row_number() OVER (PARTITION BY content_hash ORDER BY name, site) > 1
