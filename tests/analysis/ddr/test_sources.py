import numpy as np

from pyrepurpose.analysis.ddr.sources import prepare_sources
from tests.support.ranking import mask_entities


def test_prepare_sources_treats_zero_row_as_missing(planted_dataset):
    masked = mask_entities(planted_dataset.drug_similarities["precise"], [2])
    with_nan, with_zeros = prepare_sources({"nan": masked, "zero": np.nan_to_num(masked)}, 1)
    np.testing.assert_array_equal(with_nan.kernel, with_zeros.kernel)
