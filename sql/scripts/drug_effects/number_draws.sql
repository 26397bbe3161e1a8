-- Materialize and index a batch's draws, one per patient and draw_at, so that the views compute them only once.
CREATE TABLE numbered_draw AS
SELECT
    patient_key,
    draw_at AS measured_at,
    draw_at,
    min(draw_offset) AS draw_offset,
    bool_or(has_time) AS has_time,
    CAST(row_number() OVER (ORDER BY patient_key, draw_at) - 1 AS INTEGER) AS draw
FROM model.local_result
GROUP BY patient_key, draw_at;

CREATE OR REPLACE VIEW model.draw AS FROM main.numbered_draw;
