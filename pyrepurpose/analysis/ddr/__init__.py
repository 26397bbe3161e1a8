"""DDR (Zhang, Wang and Hu, 2014): drug repositioning from multiple similarity sources.

sources.py            D_k and S_l, the normalized similarity matrices
association_loss.py   equation 8, the reconstruction loss of the known indications
similarity_loss.py    equations 9 and 10, the reconstruction loss of the similarities
solver.py             equations 7 and 11, the objective and its block coordinate descent
"""
