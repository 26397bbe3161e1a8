-- Keep the precision and UTC offset of each timestamp, and what else decides a prescription's length.
-- Existing rows have no offset, and have a time of day unless it is midnight.

ALTER TABLE ehr.lab_result ADD COLUMN measured_at_offset SMALLINT;
ALTER TABLE ehr.lab_result ADD COLUMN measured_at_has_time BOOLEAN;
UPDATE ehr.lab_result SET measured_at_has_time = CAST(measured_at AS TIME) <> TIME '00:00';

ALTER TABLE ehr.prescription ADD COLUMN started_at_offset SMALLINT;
ALTER TABLE ehr.prescription ADD COLUMN started_at_has_time BOOLEAN;
ALTER TABLE ehr.prescription ADD COLUMN ended_at_offset SMALLINT;
ALTER TABLE ehr.prescription ADD COLUMN ended_at_has_time BOOLEAN;
ALTER TABLE ehr.prescription ADD COLUMN refills SMALLINT;
ALTER TABLE ehr.prescription ADD COLUMN status VARCHAR;
ALTER TABLE ehr.prescription ADD COLUMN taken_until DATE;
ALTER TABLE ehr.prescription ADD COLUMN route VARCHAR;
UPDATE ehr.prescription SET
    started_at_has_time = CAST(started_at AS TIME) <> TIME '00:00',
    ended_at_has_time = coalesce(CAST(ended_at AS TIME) > TIME '00:00' AND CAST(ended_at AS TIME) < TIME '23:59', false);

ALTER TABLE ehr.patient ADD COLUMN has_timed_prescriptions BOOLEAN;
UPDATE ehr.patient SET has_timed_prescriptions = patient_key IN (
    SELECT patient_key FROM ehr.prescription WHERE started_at_has_time OR ended_at_has_time
);

COMMENT ON COLUMN ehr.lab_result.measured_at_offset IS 'Minutes to add to measured_at, which is then UTC, for local time; empty if the export gave none';
COMMENT ON COLUMN ehr.lab_result.measured_at_has_time IS 'Whether the time of day is known';
COMMENT ON COLUMN ehr.prescription.started_at_offset IS 'Minutes to add to started_at, which is then UTC, for local time; empty if the export gave none';
COMMENT ON COLUMN ehr.prescription.started_at_has_time IS 'Whether the time of day of the start is known';
COMMENT ON COLUMN ehr.prescription.ended_at_offset IS 'Minutes to add to ended_at, which is then UTC, for local time; empty if the export gave none';
COMMENT ON COLUMN ehr.prescription.ended_at_has_time IS 'Whether the time of day of the end is known';
COMMENT ON COLUMN ehr.prescription.refills IS 'Fills after the first, if any were recorded';
COMMENT ON COLUMN ehr.prescription.status IS 'ongoing or stopped, if the export says so';
COMMENT ON COLUMN ehr.prescription.taken_until IS 'Without an end: the last local day of confirmed use or, if ongoing, of the patient''s record';
COMMENT ON COLUMN ehr.prescription.route IS 'The normalised route, if it is known';
COMMENT ON COLUMN ehr.patient.has_timed_prescriptions IS 'Whether any prescription has a time of day; if not, results are modelled by local day';
