-- One version of each resource. Overlapping and incremental exports repeat ids.

-- Hashes keep this aggregate small. A collision only adds a candidate to the exact comparison below.
CREATE TEMP TABLE repeated_id AS
SELECT hash(resourceType, id) AS id_hash
FROM parsed_resource
WHERE id IS NOT NULL
GROUP BY id_hash
HAVING count(*) > 1;

-- Resources with one id and version but different content are all kept, since neither is known to be later.
CREATE TEMP TABLE latest_resource AS
SELECT DISTINCT *
FROM parsed_resource
WHERE id IS NOT NULL AND hash(resourceType, id) IN (FROM repeated_id)
QUALIFY rank() OVER (
    PARTITION BY resourceType, id
    ORDER BY
        TRY_CAST(meta.lastUpdated AS TIMESTAMPTZ) DESC NULLS LAST,
        TRY_CAST(meta.versionId AS HUGEINT) DESC NULLS LAST
) = 1;

CREATE TEMP VIEW resource AS
SELECT * FROM parsed_resource ANTI JOIN repeated_id ON id_hash = hash(resourceType, id)
UNION ALL
SELECT * FROM latest_resource;
