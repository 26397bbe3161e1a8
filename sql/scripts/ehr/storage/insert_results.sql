-- Insert the results of the patient keys in [$start_key, $stop_key). $labs is ordered by `lab_index`.
INSERT INTO ehr.lab_result
SELECT
    series_key // CAST($lab_count AS UINTEGER),
    list_extract($labs, series_key % CAST($lab_count AS UINTEGER) + 1),
    * EXCLUDE (series_key)
FROM (
    SELECT * FROM kept_results
    WHERE series_key >= CAST(CAST($start_key AS BIGINT) * $lab_count AS UINTEGER)
        AND series_key < CAST(CAST($stop_key AS BIGINT) * $lab_count AS UINTEGER)
    ORDER BY ALL
)
