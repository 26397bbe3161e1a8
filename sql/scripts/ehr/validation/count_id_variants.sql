-- Ids that are equal except for leading zeros, letter case or punctuation. The first count is of those
-- whose variants are in different tables only, which suggests one patient. The second is of those
-- whose variants share a table, which suggests different patients.
WITH table_id AS (
    SELECT 'labs' AS table_name, id FROM kept_patient WHERE has_labs
    UNION ALL
    SELECT 'prescriptions', id FROM kept_patient WHERE has_drugs
    UNION ALL
    SELECT DISTINCT 'patients', id FROM validated_patient WHERE id IS NOT NULL
),

variant AS (
    SELECT count(*) > count(DISTINCT table_name) AS shares_table
    FROM table_id
    GROUP BY regexp_replace(regexp_replace(lower(id), '(.)[-_ ./]', '\1', 'g'), '(^|\D)0+(\d)', '\1\2', 'g')
    HAVING min(id) <> max(id)
)

SELECT count(*) FILTER (NOT shares_table), count(*) FILTER (shares_table) FROM variant
