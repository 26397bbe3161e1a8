-- One row per compared drug with a structure.
CREATE VIEW model.compared_structure AS
SELECT
    drug, -- The drug's key
    structure -- As SMILES or InChI
FROM knowledge.structure
JOIN knowledge.compared ON entity = 'drug' AND entity_key = drug
