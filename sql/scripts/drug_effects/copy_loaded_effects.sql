-- Without records, both methods use the effects that were estimated elsewhere.
INSERT INTO results.drug_effect BY NAME FROM model.loaded_effect ORDER BY lab, drug;
INSERT INTO paper.drug_effect BY NAME FROM model.loaded_paper_effect ORDER BY lab, drug;
INSERT INTO results.drug_use BY NAME FROM model.loaded_drug_use ORDER BY drug;
