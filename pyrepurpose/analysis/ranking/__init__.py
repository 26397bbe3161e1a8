"""One ranking of drugs for each disease, learned from all the evidence that is loaded.

inputs.py          the similarity sources, DDR groups and laboratory scores
fusion.py          one fused similarity for the drugs, and one for the diseases
neighbors.py       leave-one-out weights on the rows that have an indication
feature_table.py   the name and constants of each feature
features.py        the feature values of given pairs; uses one_sided_features.py
ensemble.py        the calibrated ensemble of the networks in network.py
model.py           cross-fitting over folds of diseases
candidates.py      the scores, ranks and contributions that are stored
"""
