-- Apply the key changes in temp.renamed_drug to the rows of `load knowledge`.
UPDATE knowledge.drug SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE knowledge.drug_identifier SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE knowledge.structure SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE knowledge.target SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE knowledge.side_effect SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE knowledge.adverse_disease SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE knowledge.published_indication SET drug = new_key FROM renamed_drug WHERE drug = old_key;
UPDATE vocab.drug_name SET drug = new_key FROM renamed_drug WHERE drug = old_key
    AND method = 'name in a public source';
