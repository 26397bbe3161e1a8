-- One row per pair, source and known indication that supports the pair: a similar drug that
-- treats the disease, or a similar disease that the drug treats. Filter it by drug or disease.
CREATE VIEW results.candidate_support AS
SELECT
    edge.name AS drug, -- The drug's key
    indication.disease, -- The disease's key
    edge.entity, -- drug or disease: the neighbour's entity type
    edge.neighbour, -- The similar drug or disease
    edge.source, -- The source in which they are similar
    edge.similarity, -- From 0 to 1
    edge.nearness -- 1 if it is the nearest neighbour in that source
FROM results.neighbour AS edge
JOIN results.known_indication AS indication ON indication.drug = edge.neighbour
WHERE edge.entity = 'drug'
UNION ALL
SELECT indication.drug, edge.name, edge.entity, edge.neighbour, edge.source, edge.similarity, edge.nearness
FROM results.neighbour AS edge
JOIN results.known_indication AS indication ON indication.disease = edge.neighbour
WHERE edge.entity = 'disease'
