"""The predict step."""

from aimarkerfinder.api.predictions import Predictions
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.io.tsv import format_result_tsv
from aimarkerfinder.report.prediction_tables import tabulate_contributions, tabulate_predictions, tabulate_shift


def format_prediction_outputs(predictions: Predictions) -> Outputs:
    """Return the outputs that show `predictions`."""
    fitted, sample_ids, result = predictions.fitted, predictions.dataset.sample_ids, predictions.result
    return {
        "out": lambda: format_result_tsv(*tabulate_predictions(fitted, sample_ids, result)),
        "shift": lambda: format_result_tsv(*tabulate_shift(fitted, result.shift)),
        "contributions": lambda: format_result_tsv(*tabulate_contributions(fitted, sample_ids, result)),
        "performance": lambda: _format_scores(predictions, "performance"),
        "confusion": lambda: _format_scores(predictions, "confusion"),
        "report": predictions.render_report,
    }


def _format_scores(predictions: Predictions, table_name: str) -> str:
    # Imported here, so that a plain prediction needs no SciPy.
    from aimarkerfinder.report.result_tables import format_frame

    return format_frame(getattr(predictions, table_name))
