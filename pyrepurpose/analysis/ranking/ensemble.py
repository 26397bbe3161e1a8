"""A calibrated ensemble of small neural networks that maps a pair's features to log-odds.

Each member is trained on a bootstrap of the diseases and a subset of the features, so their spread
measures the stability of a rank. With one hidden layer, integrated gradients are exact.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit

from pyrepurpose.analysis.ranking.network import (
    INITIAL_BIAS,
    MAX_NEGATIVES_PER_POSITIVE,
    MEMBER_COUNT,
    NEGATIVE_PSEUDOCOUNT,
    StackedNetworks,
)
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

_WHITENING_SCALE_OFFSET = 0.1  # added to each standard deviation
# The precisions of the normal priors of the calibration.
_INTERCEPT_PRECISION = 0.1
_CALIBRATION_SLOPE_PRECISION = 5.0
_LINEAR_TERM_PRECISION = 1.0


@dataclass(frozen=True)
class TrainingExamples:
    """A weighted sample of pairs.

    Attributes:
        features: Shape (examples, features).
        labels: 0 or 1, of shape (examples,).
        sampling_weights: Shape (examples,). The number of pairs that each example represents.
        disease_index: Shape (examples,).
    """

    features: FloatArray
    labels: FloatArray
    sampling_weights: FloatArray
    disease_index: IntArray


@dataclass(frozen=True)
class Ensemble:
    """The trained networks, with whitening and calibration folded into their weights.

    Attributes:
        reference_point: Shape (features,). The mean pair, which is subtracted from the features.
        hidden_weights: Shape (features, units).
        hidden_bias: Shape (units,).
        output_weights: Block diagonal, of shape (units, members).
        skip_weights: Shape (features, members).
        output_bias: Shape (members,).
    """

    reference_point: FloatArray
    hidden_weights: FloatArray
    hidden_bias: FloatArray
    output_weights: FloatArray
    skip_weights: FloatArray
    output_bias: FloatArray

    def predict(self, features: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Score `features`, of shape (pairs, features).

        Returns:
            The log-odds, of shape (pairs, members), and each feature's contribution to their mean
            relative to `reference_point`, of shape (pairs, features).
        """
        centered = features - self.reference_point
        input_change = centered @ self.hidden_weights
        hidden = np.maximum(input_change + self.hidden_bias, 0)
        log_odds = hidden @ self.output_weights + centered @ self.skip_weights + self.output_bias
        # Integrated gradients: `hidden` becomes the fraction of the path on which a unit is active.
        hidden -= np.maximum(self.hidden_bias, 0)
        input_change[input_change == 0] = 1
        hidden /= input_change
        path_weights = self.hidden_weights * self.output_weights.mean(axis=1)
        mean_gradient = hidden @ path_weights.T + self.skip_weights.mean(axis=1)
        return log_odds, mean_gradient * centered


def train_ensemble(
    examples: TrainingExamples,
    prior_weights: FloatArray,
    is_monotone: BoolArray,
    is_fallback: BoolArray,
    for_new_diseases: bool,
    rng: np.random.Generator,
) -> Ensemble:
    """Train the networks, then calibrate them on out-of-bag predictions.

    Each disease is held out from one member. The worse those predictions are, the lower the
    calibration slope, and the more the score depends on the linear terms alone.

    Args:
        examples: The training pairs; may be empty.
        prior_weights: Shape (features,). The linear model that applies with few examples.
        is_monotone: Shape (features,). These bypass the networks and get a non-negative linear
            term, so that a contribution has the sign of its feature.
        is_fallback: Shape (features,). These get a non-negative linear term besides the networks.
        for_new_diseases: Whether the pairs to score have a disease with no other indication.
        rng: The source of all randomness.
    """
    features, labels, disease_index = examples.features, examples.labels, examples.disease_index
    sampling_weights = examples.sampling_weights
    population_mean = sampling_weights @ features / (sampling_weights.sum() + 1)
    reference_point = (population_mean * ~is_monotone).astype(np.float32)
    # Negatives are down-weighted to balance the classes. The bias is corrected at the end.
    negative_weight = min(
        1.0,
        (MAX_NEGATIVES_PER_POSITIVE * labels.sum() + NEGATIVE_PSEUDOCOUNT)
        / (sampling_weights @ (1 - labels) + NEGATIVE_PSEUDOCOUNT),
    )
    example_weights = np.where(labels > 0, 1, sampling_weights * negative_weight).astype(np.float32)
    sample_mean = features.sum(axis=0) / max(len(labels), 1)
    whitening = _compute_whitening((features - sample_mean)[:, ~is_monotone])
    projection = np.eye(len(prior_weights), dtype=np.float32)[:, ~is_monotone] @ whitening
    inputs = (features - sample_mean) @ projection

    bootstrap_weights, held_out_member = _draw_bootstrap(int(disease_index.max(initial=0)) + 1, rng)
    whitened_prior = np.linalg.solve(whitening, prior_weights[~is_monotone])
    networks = StackedNetworks(whitened_prior, for_new_diseases, rng)
    networks.fit(inputs, labels, example_weights, bootstrap_weights, disease_index, rng)

    log_odds = networks.run_forward_pass(inputs)[1]
    out_of_bag = log_odds[np.arange(len(labels)), held_out_member[disease_index]]
    mean_log_odds = out_of_bag.mean() if len(labels) else INITIAL_BIAS
    is_linear = is_fallback | is_monotone
    design = np.column_stack(
        [np.ones(len(labels)), out_of_bag - mean_log_odds, (features - sample_mean)[:, is_linear]]
    )
    prior_mean = np.array([mean_log_odds, 1, *(prior_weights * is_monotone)[is_linear]], float)
    coefficients = _fit_calibration(design, labels, example_weights, prior_mean)
    intercept, calibration_slope, *linear_slopes = coefficients.tolist()

    linear_weights = np.zeros_like(prior_weights)
    linear_weights[is_linear] = linear_slopes
    hidden_weights = projection @ networks.hidden_weights
    skip_weights = calibration_slope * projection @ networks.skip_weights + linear_weights[:, None]
    output_bias = (
        calibration_slope * (networks.output_bias - mean_log_odds)
        + intercept
        + float(np.log(negative_weight))
    )
    origin_shift = reference_point - sample_mean
    return Ensemble(
        reference_point,
        hidden_weights,
        networks.hidden_bias + origin_shift @ hidden_weights,
        calibration_slope * networks.build_output_matrix(),
        skip_weights,
        output_bias + origin_shift @ skip_weights,
    )


def _draw_bootstrap(disease_count: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
    """Return weights of shape (diseases, members), and each disease's member of weight 0.

    The other weights are those of a Bayesian bootstrap, shrunk halfway to 1.
    """
    weights = (1 + rng.standard_exponential((disease_count, MEMBER_COUNT), np.float32)) / 2
    held_out_member = rng.permutation(disease_count) % MEMBER_COUNT
    weights[np.arange(disease_count), held_out_member] = 0
    return weights, held_out_member


def _compute_whitening(centered: FloatArray) -> FloatArray:
    """Return a square matrix that scales and partly decorrelates the nearly collinear features."""
    covariance = centered.T @ centered / max(len(centered), 1)
    scale = np.sqrt(covariance.diagonal()) + _WHITENING_SCALE_OFFSET
    eigenvalues, eigenvectors = linalg.eigh(covariance / scale / scale[:, None])
    return (eigenvectors / np.sqrt(eigenvalues + 1)) @ eigenvectors.T / scale[:, None]


def _fit_calibration(
    design: FloatArray, labels: FloatArray, weights: FloatArray, prior_mean: FloatArray
) -> FloatArray:
    """Fit a logistic regression with normal priors and non-negative slopes.

    The columns of `design` are the intercept, the networks' log-odds and the linear terms.
    """
    linear_count = len(prior_mean) - 2
    precision = np.array(
        [_INTERCEPT_PRECISION, _CALIBRATION_SLOPE_PRECISION]
        + [_LINEAR_TERM_PRECISION] * linear_count
    )

    def compute_loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
        log_odds, deviation = design @ coefficients, coefficients - prior_mean
        prior_gradient = precision * deviation
        log_loss = weights @ (np.logaddexp(0, log_odds) - labels * log_odds)
        return (
            log_loss + prior_gradient @ deviation / 2,
            design.T @ (weights * (expit(log_odds) - labels)) + prior_gradient,
        )

    bounds = [(None, None)] + [(0, None)] * (linear_count + 1)
    return optimize.minimize(compute_loss, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds).x
