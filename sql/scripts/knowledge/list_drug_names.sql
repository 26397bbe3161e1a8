-- The main name of every entry in the drug sources. Synonyms are too imprecise to determine a key.
FROM (
    SELECT name FROM raw_drugbank_vocabulary
    UNION SELECT name FROM raw_drugbank_drug
    UNION SELECT name FROM raw_drugcentral_structure
    UNION SELECT name FROM raw_drugcentral_target
    UNION SELECT name FROM raw_drugcentral_identifier
    UNION SELECT name FROM raw_sider_name
    UNION SELECT drug FROM raw_pharmacotherapydb
    UNION SELECT drug FROM raw_lrssl
)
WHERE name IS NOT NULL
