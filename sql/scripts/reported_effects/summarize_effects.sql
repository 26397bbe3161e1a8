-- Counts over all loads of effects.
SELECT
    count(DISTINCT drug) AS drug_count,
    count(DISTINCT lab) AS test_count,
    count(DISTINCT row(name, site)) AS site_count,
    (SELECT count(*) FROM model.copied_site) AS copy_count,
    count(*) FILTER (status <> given_status) AS impossible_count
FROM model.site_effect
