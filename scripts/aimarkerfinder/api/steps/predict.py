"""The predict step."""

from aimarkerfinder.api.predictions import Predictions
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.io.tsv import format_result_tsv
from aimarkerfinder.report.prediction_tables import tabulate_contributions, tabulate_predictions, tabulate_shift
from aimarkerfinder.report.result_tables import format_frame


def format_prediction_outputs(predictions: Predictions) -> Outputs:
    """Return the outputs that show `predictions`."""
    fitted, sample_ids, result = predictions.fitted, predictions.dataset.sample_ids, predictions.result
    return {
        "out": lambda: format_result_tsv(*tabulate_predictions(fitted, sample_ids, result)),
        "shift": lambda: format_result_tsv(*tabulate_shift(fitted, result.shift)),
        "contributions": lambda: format_result_tsv(*tabulate_contributions(fitted, sample_ids, result)),
        "performance": lambda: format_frame(predictions.performance),
        "confusion": lambda: format_frame(predictions.confusion),
        "report": predictions.render_report,
    }
