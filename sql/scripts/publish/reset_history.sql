-- Delete every release. The current cohort's sketch and counts remain valid.
DELETE FROM meta.release;
DELETE FROM meta.cohort_sketch WHERE cohort_digest <> $cohort_digest;
DELETE FROM meta.cohort_count WHERE cohort_digest <> $cohort_digest;
