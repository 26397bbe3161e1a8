-- The drug effects' agreement with the positive and negative controls, by method.
FROM results.control_summary ORDER BY method, controls DESC
