"""A fitted model, and its predictions for new samples."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from aimarkerfinder.analysis.membership import SharedNames
from aimarkerfinder.api.files import write_outputs
from aimarkerfinder.api.inputs import Tables, convert_inputs, list_input_paths
from aimarkerfinder.api.predictions import Predictions
from aimarkerfinder.config.base import convert_names, require_choice
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.study import read_new_samples
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.text import format_formula, format_rules, format_term

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The markers with their preprocessing and all four predictors: the content of model.json."""

    fitted: FittedPipeline

    @property
    def markers(self) -> list[str]:
        """The panel, best first."""
        return list(self.fitted.markers)

    @property
    def formula(self) -> str:
        """The formula, from raw values to the prediction, as in formula.txt."""
        return format_formula(self.fitted)

    @property
    def rules(self) -> str:
        """The decision tree's rules, as in rules.txt."""
        return format_rules(self.fitted)

    @property
    def coefficients(self) -> "pd.DataFrame":
        """The formula's coefficients: a row for the intercept and for each term, and a column per score.

        A marker's name stands for its z-score, which `formula` defines. With classes, each has a score.
        """
        import pandas as pd

        model, markers = self.fitted.model, self.fitted.markers
        names, values = [], None
        if markers:
            formula = model.get_predictors().formula
            terms = [
                re.sub(r"z(\d+)", lambda match: markers[int(match[1]) - 1], format_term(term)) for term in formula.terms
            ]
            names, values = ["intercept", *terms], formula.coefficients
        return pd.DataFrame(values, pd.Index(names, name="term"), model.link.get_class_names() or ["score"], float)

    def predict(self, tables: Tables, **options: Any) -> "pd.DataFrame":
        """Return a row per sample of `tables`, as the `predict` command writes it. `evaluate` has the parameters."""
        return self.evaluate(tables, **options).predictions

    def evaluate(
        self,
        tables: Tables,
        *,
        classifier: str = "formula",
        threshold: float | None = None,
        positive_class: str | None = None,
        reference: Sequence[str] = (),
        shared_names: SharedNames = "ask",
        **options: Any,
    ) -> Predictions:
        """Predict new samples, compare them with the training cohort, and score those whose outcome is known.

        Parameters
        ----------
        tables
            As in `read_study`. The markers are matched by name, and other features may be absent.
        classifier : {"formula", "kan", "forest", "tree"}
            The predictor.
        threshold
            The probability from which the class to detect is predicted; by default the model's own rule.
        positive_class
            The class to detect, which `threshold` needs if the model only guessed it.
        reference
            The names of samples of a known class, on which the markers are recentred.
        shared_names : {"ask", "same", "different"}
            Whether a name that the training set also has means the same sample or subject, which is not scored.
        **options
            Reading options, as in `read_study`.
        """
        require_choice("shared_names", shared_names, get_args(SharedNames))
        fitted = self.fitted
        if threshold is not None:
            fitted = fitted.with_threshold(threshold, "" if positive_class is None else str(positive_class))
        elif positive_class is not None:
            raise InputError(
                f"{mark_option('positive_class')} applies only with {mark_option('threshold')}. Give both or neither."
            )
        sources, reader_options = convert_inputs(tables, options)
        dataset, log = read_new_samples(
            sources,
            reader_options,
            feature_ids=fitted.measured_markers,
            optional_feature_ids=fitted.profile_features,
            class_names=fitted.model.link.get_class_names(),
            outcome_kind=fitted.model.outcome_kind,
            provenance=fitted.provenance,
            covariate_names=list(fitted.covariate_levels),
        )
        result = fitted.predict_with_flags(dataset, classifier, convert_names(reference), shared_names)
        names = list(reader_options.file_names) or [source.name for source in sources if isinstance(source, Path)]
        return Predictions(fitted, classifier, dataset, log, result, names, list_input_paths(sources, reader_options))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and the `predict` command."""
        write_outputs({Path(path).expanduser(): dump_stored(self.fitted)})

    def __repr__(self) -> str:
        """Return the formula."""
        return self.formula


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a model.json of this or of any earlier release."""
    return Model(load_stored(Path(path).expanduser(), FittedPipeline))
