import numpy as np

from pyrepurpose.analysis.ddr.similarity_loss import SimilarityLoss
from pyrepurpose.analysis.ddr.sources import prepare_sources
from tests.support.ranking import mask_entities


def test_gradient_excludes_missing_entities(planted_dataset):
    similarities = planted_dataset.drug_similarities
    masked = mask_entities(similarities["precise"], [0, 3])
    sources = prepare_sources(similarities | {"precise": masked}, thread_count=1)
    groups = np.random.default_rng(0).random((120, 5), np.float32)
    residuals = [
        (groups @ groups.T - source.kernel) * np.outer(source.is_covered, source.is_covered)
        for source in sources
    ]
    expected = sum(2 * residual @ groups for residual in residuals)
    assert [source.is_covered.sum() for source in sources] == [120, 118]
    np.testing.assert_allclose(SimilarityLoss(sources)(groups)[1], expected, rtol=1e-3)
