-- Replace the bundled rows of $table by those of the CSV file $path. A user's row with the same key wins.
DELETE FROM $table WHERE origin = 'bundled';

INSERT OR IGNORE INTO $table BY NAME
SELECT *, 'bundled' AS origin
FROM read_csv(
    $path, header = true, delim = ',', quote = '"', escape = '"', all_varchar = true, hive_partitioning = false
);
