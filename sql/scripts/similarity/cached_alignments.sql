-- The cached scores among the list $sequence_ids, by their zero-based indices in it.
WITH axis AS MATERIALIZED (
    SELECT sequence_id, CAST(ordinal - 1 AS INTEGER) AS axis_index
    FROM unnest(CAST($sequence_ids AS INTEGER[])) WITH ORDINALITY AS item (sequence_id, ordinal)
)

SELECT row_axis.axis_index AS row_index, column_axis.axis_index AS column_index, score
FROM knowledge.alignment
JOIN axis AS row_axis ON row_axis.sequence_id = a_id
JOIN axis AS column_axis ON column_axis.sequence_id = b_id
