-- The count of this load's kept prescriptions that get default_supply_days, and the count of all kept.
SELECT sum(default_length_count), sum(row_count) FROM prescription_row_count WHERE drop_reason IS NULL
