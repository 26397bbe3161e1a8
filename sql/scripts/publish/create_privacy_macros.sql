-- A small cell is a count of at least 1 and below the minimum cell size.
CREATE TEMP MACRO is_small_cell(patient_count) AS
    coalesce(patient_count >= 1 AND patient_count < $min_cell_size, false);

-- Round to the nearest multiple of 5, but never down into the range of small cells.
CREATE TEMP MACRO round_count(patient_count) AS
    CASE
        WHEN patient_count >= $min_cell_size
            THEN greatest(($min_cell_size + 4) // 5 * 5, (patient_count + 2) // 5 * 5)
        ELSE patient_count
    END;

-- Whether subtracting the counts, exact or rounded, gives a small cell.
CREATE TEMP MACRO has_small_difference(total_count, subgroup_count) AS
    is_small_cell(abs(total_count - subgroup_count))
    OR is_small_cell(abs(round_count(total_count) - round_count(subgroup_count)));
