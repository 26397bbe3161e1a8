-- One row per patient and time with any result. The tests of a panel share their draws.
CREATE VIEW model.draw AS
SELECT
    patient_key, -- The patient
    measured_at, -- When the specimen was taken
    draw_at, -- measured_at if its time of day counts, else midnight of its local day
    min(draw_offset) AS draw_offset, -- Minutes to add to draw_at for local time
    bool_or(has_time) AS has_time -- Whether the time of day counts
FROM model.local_result
GROUP BY patient_key, measured_at, draw_at
