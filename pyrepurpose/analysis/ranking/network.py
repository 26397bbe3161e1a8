"""Train the ensemble's networks: one ReLU hidden layer and a linear skip connection each.

All members are trained together in one matrix product, which at this size is several times faster
than a general library.
"""

import numpy as np
from scipy.special import expit

from pyrepurpose.core.typing import FloatArray, IntArray

MEMBER_COUNT = 8
# The class balance of the loss. Negatives beyond this ratio are down-weighted.
MAX_NEGATIVES_PER_POSITIVE = 35
NEGATIVE_PSEUDOCOUNT = 10
INITIAL_BIAS = -float(np.log(MAX_NEGATIVES_PER_POSITIVE))

_HIDDEN_UNIT_COUNT = 24  # per member
_FEATURE_FRACTION = 0.85  # the probability that a member is trained on a feature

# AdamW, with linear warmup and linear decay of the learning rate.
_MIN_STEP_COUNT, _MAX_STEP_COUNT = 120, 600
_STEPS_PER_POSITIVE = 0.4
_MAX_STEPS_PER_FEATURE = 40
_WARMUP_STEP_COUNT = 10
_BATCH_SIZE = 256
_LEARNING_RATE = 0.035
_WEIGHT_DECAY = 0.1
_FIRST_MOMENT_RATE = 0.1  # 1 - β1
_SECOND_MOMENT_RATE = 0.01  # 1 - β2
_ADAM_EPSILON = 1e-8

# The precisions of the normal priors on the weights.
_HIDDEN_PRECISION = 6.0
_SKIP_PRECISION = 30.0
# Without the disease's degree as a feature, the networks would memorize it from other features.
# A model for new diseases therefore has a stronger prior, and a random intercept for each disease.
_NEW_DISEASE_HIDDEN_PRECISION = 15.0
_RANDOM_INTERCEPT_PRECISION = 2.0


class StackedNetworks:
    """The parameters of all members. The hidden units are concatenated, member by member.

    Args:
        prior_weights: Shape (features,). The prior mean and initial value of `skip_weights`.
        for_new_diseases: Whether the model will score diseases that have no other indication.
        rng: Draws the feature subsets and the initial weights.

    Attributes:
        hidden_weights: Shape (features, units).
        hidden_bias: Shape (units,).
        output_weights: Shape (units,).
        skip_weights: Shape (features, members).
        output_bias: Shape (members,).
    """

    def __init__(
        self, prior_weights: FloatArray, for_new_diseases: bool, rng: np.random.Generator
    ) -> None:
        feature_count, unit_count = len(prior_weights), MEMBER_COUNT * _HIDDEN_UNIT_COUNT
        self._for_new_diseases = for_new_diseases
        self._precision = _NEW_DISEASE_HIDDEN_PRECISION if for_new_diseases else _HIDDEN_PRECISION
        self._prior_weights = prior_weights[:, None]
        is_included = rng.random((feature_count, MEMBER_COUNT)) < _FEATURE_FRACTION
        self._skip_mask = is_included.astype(np.float32)
        self._hidden_mask = self._skip_mask.repeat(_HIDDEN_UNIT_COUNT, axis=1)
        self._output_mask = np.eye(MEMBER_COUNT, dtype=np.float32).repeat(
            _HIDDEN_UNIT_COUNT, axis=0
        )
        self.hidden_weights = (
            rng.standard_normal(self._hidden_mask.shape, np.float32) * self._hidden_mask
        )
        self.hidden_weights /= feature_count**0.5
        self.hidden_bias = np.zeros(unit_count, np.float32)
        self.output_weights = np.zeros(unit_count, np.float32)
        self.skip_weights = np.tile(self._prior_weights, MEMBER_COUNT)
        self.output_bias = np.full(MEMBER_COUNT, INITIAL_BIAS, np.float32)

    def build_output_matrix(self) -> FloatArray:
        """Return `output_weights` as a block-diagonal matrix of shape (units, members)."""
        return self._output_mask * self.output_weights[:, None]

    def run_forward_pass(self, inputs: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the activations (examples, units) and the log-odds (examples, members)."""
        activations = np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)
        hidden_term = activations @ self.build_output_matrix()
        return activations, hidden_term + inputs @ self.skip_weights + self.output_bias

    def fit(
        self,
        inputs: FloatArray,
        labels: FloatArray,
        example_weights: FloatArray,
        bootstrap_weights: FloatArray,
        disease_index: IntArray,
        rng: np.random.Generator,
    ) -> None:
        """Minimize the weighted log loss plus the priors. Without a positive, do nothing.

        Args:
            inputs: The whitened features, of shape (examples, features).
            labels: 0 or 1, of shape (examples,).
            example_weights: Shape (examples,).
            bootstrap_weights: Shape (diseases, members).
            disease_index: Shape (examples,).
            rng: Draws the minibatches.
        """
        if not labels.any():
            return
        self.output_bias[:] = np.log(
            (labels.sum() + 1) / (example_weights @ (1 - labels) + NEGATIVE_PSEUDOCOUNT)
        )
        loss_weights = bootstrap_weights[disease_index] * (
            example_weights[:, None] * (len(labels) / _BATCH_SIZE)
        )
        random_intercepts = np.zeros_like(bootstrap_weights)
        parameters = (
            self.hidden_weights,
            self.hidden_bias,
            self.output_weights,
            self.skip_weights,
            self.output_bias,
            random_intercepts,
        )
        moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]
        step_count = min(
            int(np.clip(labels.sum() * _STEPS_PER_POSITIVE, _MIN_STEP_COUNT, _MAX_STEP_COUNT)),
            _MAX_STEPS_PER_FEATURE * inputs.shape[1],
        )
        for step in range(1, step_count + 1):
            batch = rng.integers(len(labels), size=_BATCH_SIZE)
            diseases = disease_index[batch]
            residuals, *gradients = self._compute_gradients(
                inputs[batch], random_intercepts[diseases], labels[batch], loss_weights[batch]
            )
            gradients.append(_RANDOM_INTERCEPT_PRECISION * random_intercepts)
            if self._for_new_diseases:
                np.add.at(gradients[-1], diseases, residuals)
            warmup = min(step / _WARMUP_STEP_COUNT, 1)
            rate = _LEARNING_RATE * warmup * (1 - step / (step_count + 1))
            bias_correction = 1 - (1 - _SECOND_MOMENT_RATE) ** step
            for values, gradient, (m, v) in zip(parameters, gradients, moments, strict=True):
                m += _FIRST_MOMENT_RATE * (gradient - m)
                v += _SECOND_MOMENT_RATE * (gradient * gradient - v)
                values -= rate * m / (np.sqrt(v / bias_correction) + _ADAM_EPSILON)
            self.hidden_weights *= 1 - rate * _WEIGHT_DECAY
            self.output_weights *= 1 - rate * _WEIGHT_DECAY

    def _compute_gradients(
        self, inputs: FloatArray, offsets: FloatArray, labels: FloatArray, loss_weights: FloatArray
    ) -> tuple[FloatArray, ...]:
        """Return the weighted residuals, then the gradient of each attribute in their order."""
        activations, log_odds = self.run_forward_pass(inputs)
        residuals = (expit(log_odds + offsets) - labels[:, None]) * loss_weights
        hidden_deltas = (residuals @ self.build_output_matrix().T) * (activations > 0)
        return (
            residuals,
            inputs.T @ hidden_deltas * self._hidden_mask + self._precision * self.hidden_weights,
            hidden_deltas.sum(axis=0),
            (activations.T @ residuals * self._output_mask).sum(axis=1)
            + self._precision * self.output_weights,
            inputs.T @ residuals * self._skip_mask
            + _SKIP_PRECISION * (self.skip_weights - self._prior_weights),
            residuals.sum(axis=0),
        )
