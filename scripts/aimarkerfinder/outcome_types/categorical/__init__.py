"""Classes: softmax regression."""

from typing import ClassVar

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.data import SampleStructure
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.models.outcome_type import OutcomeType
from aimarkerfinder.outcome_types.categorical.link import ClassLink, apply_prevalence
from aimarkerfinder.outcome_types.categorical.loss import CrossEntropyLoss
from aimarkerfinder.outcome_types.categorical.positive_class import TOPIC, choose_positive_class, create_question
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import round_significant


class CategoricalType(OutcomeType[CategoricalOutcome]):
    """The outcome type of `CategoricalOutcome`."""

    kind = CategoricalOutcome.kind
    linear_model_name = "logistic"
    ridge_penalty = 0.125
    setting_names = ("positive_class", "prevalence", "threshold", "target_specificity", "target_sensitivity")
    stored_keys: ClassVar[dict[type, str]] = {
        CategoricalOutcome: "classes",
        ClassLink: "class_names class_proportions prevalence positive_index is_positive_guessed threshold",
    }

    def create_loss(
        self,
        outcome: CategoricalOutcome,
        weights: Float64Array,
        columns: Float64Array | None = None,
        settings: ClassifySettings | None = None,
    ) -> CrossEntropyLoss:
        """Return the cross-entropy."""
        if settings is None:
            return CrossEntropyLoss(outcome.labels, weights)
        positive_class = choose_positive_class(outcome, settings.positive_class)[0]
        return CrossEntropyLoss(outcome.labels, weights, outcome.class_names.index(positive_class))

    def compute_score_sd(self, outcome: CategoricalOutcome, loss: Loss, correlation: float) -> float:
        """Return the score SD of linear discriminant analysis."""
        unexplained = 1 - correlation**2 + 1 / loss.effective_sample_count
        return np.sqrt(loss.output_count * (loss.output_count - 1)) * correlation / unexplained

    def fit_link(
        self,
        outcome: CategoricalOutcome,
        scores: Float64Array,
        weights: Float64Array,
        settings: ClassifySettings,
        correlation: float = 1.0,
    ) -> ClassLink:
        """Choose the positive class, and record the prevalences."""
        positive_class, is_guessed = choose_positive_class(outcome, settings.positive_class)
        positive_index = outcome.class_names.index(positive_class)
        proportions = np.bincount(outcome.labels) / len(outcome.labels)
        prevalence = list(map(round_significant, apply_prevalence(proportions, positive_index, settings.prevalence)))
        prevalence[positive_index] = settings.prevalence or prevalence[positive_index]
        return ClassLink(
            outcome.class_names, proportions.tolist(), prevalence, positive_index, is_guessed, settings.threshold
        )

    def check_settings(self, outcome: CategoricalOutcome, settings: ClassifySettings, log: DecisionLog) -> None:
        """Also record the class to detect, or ask for it if it is a guess on which a setting depends."""
        super().check_settings(outcome, settings, log)
        positive_class, is_guessed = choose_positive_class(outcome, settings.positive_class)
        if is_guessed and (names := [name for name in self.setting_names if getattr(settings, name)]):
            question = create_question(outcome.class_names, names[0])
            log.ask(question.topic, question.text, question.setting)
        elif not is_guessed or len(outcome.class_names) == 2:
            evidence = "" if settings.positive_class else "a guess" if is_guessed else "from the class names"
            log.decide(TOPIC, positive_class, evidence, "positive_class", is_certain=not is_guessed)

    def compute_overlap_weights(self, outcome: CategoricalOutcome, structure: SampleStructure) -> Float64Array:
        """Return overlap weights from the propensity of each class, with a mean of 1 in each class."""
        labels, weights = outcome.labels, structure.weights
        if not structure.confounders.size or not labels.any():
            return np.ones(len(labels))
        fit = fit_linear_model(structure.confounders, CrossEntropyLoss(labels, weights))
        inverse_propensity = 1 / compute_softmax(fit.compute_scores(structure.confounders))
        factors = inverse_propensity[np.arange(len(labels)), labels] / inverse_propensity.sum(axis=1)
        return factors * (np.bincount(labels, weights) / np.bincount(labels, weights * factors))[labels]


OUTCOME_TYPE = CategoricalType()
