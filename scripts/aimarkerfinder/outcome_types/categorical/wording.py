"""The wording for classes."""

from collections import Counter
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.categorical.link import ClassLink
from aimarkerfinder.outcome_types.categorical.positive_class import TOPIC, score_as_control
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.report.labels import compute_natural_key
from aimarkerfinder.report.phrases import Metric, format_exact_percent, format_percent
from aimarkerfinder.report.wording import PROBABILITY_DECIMALS, OutcomeWording, blank_cells
from aimarkerfinder.utils.arrays import BoolArray
from aimarkerfinder.utils.formatting import format_number, round_significant

if TYPE_CHECKING:
    from aimarkerfinder.report.evaluation import Evaluation

MIN_SUBJECTS_PER_CLASS = 10
MAX_COUNTED_CLASSES = 6


class ClassWording(OutcomeWording[ClassLink]):
    """Class sizes, the class to detect, and the cut-off."""

    metrics: ClassVar[dict[str, Metric]] = {
        "auc": Metric("AUC", is_printed=True),
        "accuracy": Metric("accuracy", is_printed=True),
        "balanced_accuracy": Metric("balanced accuracy", is_printed=True),
        "sensitivity": Metric("sensitivity"),
        "specificity": Metric("specificity"),
        "ppv": Metric("positive predictive value"),
        "npv": Metric("negative predictive value"),
    }
    chance_value = 0.5
    batch_metrics = ("auc", "sensitivity", "specificity")
    signal_clause = "the classes differ"

    @property
    def is_binary(self) -> bool:
        """Whether there are two classes."""
        return self.link.output_count == 2

    @property
    def group_names(self) -> list[str]:
        """The control class, and then the others in natural order. A class's index here is its style's."""
        names = self.link.class_names
        if self.is_binary:
            return sorted(names, key=lambda name: name == self.link.positive_class)
        return sorted(names, key=lambda name: (-score_as_control(name, names), compute_natural_key(name)))

    @property
    def cutoff(self) -> float:
        """The probability from which the class to detect is predicted; 0 if no single one decides."""
        if self.link.threshold or not self.is_binary:
            return self.link.threshold
        predictor = getattr(self.fitted.model.predictors, self.predictor_name, None)
        # At equal scores, the probabilities are those of the cut-off.
        prediction = self.link.predict(np.zeros((1, 2)), predictor is None or predictor.is_balanced)
        return round_significant(prediction.values[0, self.link.positive_index])

    @staticmethod
    def describe_outcome(outcome: CategoricalOutcome) -> str:
        """Give the class sizes."""
        counts = Counter(outcome.classes)
        if len(counts) > MAX_COUNTED_CLASSES:
            return f"{len(counts)} classes of {min(counts.values()):,} to {max(counts.values()):,}"
        return ", ".join(f"{count:,} '{name}'" for name, count in sorted(counts.items()))

    def describe_small_size(self, dataset: Dataset) -> str:
        """Name the classes with under `MIN_SUBJECTS_PER_CLASS` subjects."""
        counts = zip(self.link.class_names, dataset.structure.count_subjects(dataset.get_outcome().levels), strict=True)
        phrases = [f"'{name}' has {count}" for name, count in counts if count < MIN_SUBJECTS_PER_CLASS]
        return f"Few subjects: {', '.join(phrases)}." if phrases else ""

    def describe_performance(self, evaluation: "Evaluation") -> str:
        """Give the sensitivity and specificity at the cut-off, or else the accuracy."""
        sensitivity, specificity = evaluation.get_estimate("sensitivity"), evaluation.get_estimate("specificity")
        if sensitivity and specificity:
            return (
                f"At the cut-off {format_number(self.cutoff)}, its sensitivity for '{self.link.positive_class}' was "
                f"{format_percent(sensitivity.value)} and its specificity {format_percent(specificity.value)}."
            )
        metric = "balanced_accuracy" if evaluation.get_estimate("balanced_accuracy") else "accuracy"
        estimate = evaluation.estimates[evaluation.model_name, metric]
        return f"Its {self.metrics[metric].label} was {format_percent(estimate.value)}."

    def tabulate_predictions(self, prediction: Prediction, is_predicted: BoolArray) -> dict[str, list[Any]]:
        """Give the class, and each class's probability."""
        classes, *probabilities = (columns := self.link.to_columns(prediction)).values()
        cells = [
            blank_cells(classes.tolist(), is_predicted),
            *(p.round(PROBABILITY_DECIMALS).tolist() for p in probabilities),
        ]
        return dict(zip(columns, cells, strict=True))

    def explain_predictions(self) -> list[str]:
        """Give the prevalences and the decision rule."""
        pairs = zip(self.link.class_names, self.link.prevalence, strict=True)
        prevalences = ", ".join(f"{format_exact_percent(prevalence)} '{name}'" for name, prevalence in pairs)
        return [f"The probabilities hold at a prevalence of {prevalences}.", self.describe_rule()]

    def describe_rule(self) -> str:
        """Return the sentence that says which class is predicted."""
        if not self.cutoff:
            return "The predicted class is the one whose probability exceeds its prevalence by the largest factor."
        return f"'{self.link.positive_class}' is predicted from a probability of {format_number(self.cutoff)} on."

    def describe_target(self) -> str:
        """Return the specificity or sensitivity for which the threshold was chosen."""
        if self.settings.target_specificity:
            return f"a specificity of {format_exact_percent(self.settings.target_specificity)}"
        return f"a sensitivity of {format_exact_percent(self.settings.target_sensitivity)}"

    def list_decisions(self) -> list[Decision]:
        """State a guessed class to detect, and a threshold."""
        link, decisions = self.link, []
        if link.is_positive_guessed and self.cutoff:
            evidence = "the class names don't settle it"
            decisions.append(Decision(TOPIC, link.positive_class, evidence, "positive_class", is_certain=False))
        if link.threshold:
            purpose = f", for {self.describe_target()}" if self.settings.has_target else ""
            decisions.append(Decision("cut-off", format_number(link.threshold) + purpose, setting="threshold"))
        return decisions

    def split_samples(self, outcome: CategoricalOutcome) -> list[tuple[str, BoolArray]]:
        """Group by class."""
        names = outcome.class_names
        return [(name, outcome.labels == names.index(name)) for name in self.group_names if name in names]

    def summarize_outcome(self, outcome: CategoricalOutcome) -> dict[str, Any]:
        """Give the class sizes, the class to detect, the prevalences and the cut-off."""
        return {
            "classes": dict(sorted(Counter(outcome.classes).items())),
            "positive_class": self.link.positive_class,
            "positive_class_guessed": self.link.is_positive_guessed,
            "prevalence": dict(zip(self.link.class_names, self.link.prevalence, strict=True)),
            "cutoff": self.cutoff or None,
        }


WORDING = ClassWording
