-- The number of suppressed items in each category of find_small_cells.sql.
SELECT 'drugs' AS category, count(*) AS item_count FROM rare_drug
UNION ALL SELECT 'tests', count(*) FROM rare_lab
UNION ALL SELECT 'drug effects', count(*) FROM small_effect WHERE is_common_pair(drug, lab)
UNION ALL SELECT 'disease signs', count(*) FROM (FROM small_sign UNION FROM small_paper_sign)
UNION ALL SELECT 'candidates', count(*) FROM small_score
UNION ALL SELECT 'scores of the published method', count(*) FROM small_paper_score
