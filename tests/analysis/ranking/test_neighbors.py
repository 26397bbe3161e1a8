import numpy as np
from sklearn.kernel_ridge import KernelRidge

from pyrepurpose.analysis.ranking.neighbors import NeighborWeights
from tests.support.ranking import fuse_dataset_sources


def test_closed_form_ridge_equals_leave_one_out_refit(planted_dataset):
    kernels, training_rows = fuse_dataset_sources(planted_dataset)[0], np.arange(100)
    weights = NeighborWeights(kernels, np.arange(120), training_rows).rank_ridge
    kernel, labels = kernels.fused.kernel.astype(float), planted_dataset.indication_matrix
    for row in (7, 110):
        other_rows = training_rows[training_rows != row]
        model = KernelRidge(kernel="precomputed")
        model.fit(kernel[np.ix_(other_rows, other_rows)], labels[other_rows])
        expected = model.predict(kernel[np.ix_([row], other_rows)])[0]
        np.testing.assert_allclose(weights[row] @ labels[training_rows], expected, atol=1e-4)
