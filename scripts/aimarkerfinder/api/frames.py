"""Result tables as DataFrames."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def create_frame(header: Sequence[str], rows: Iterable[Iterable[object]]) -> "pd.DataFrame":
    """Return the table with NaN for each empty cell, as `pandas.read_csv` would read its file."""
    import pandas as pd

    return pd.DataFrame([[float("nan") if cell == "" else cell for cell in row] for row in rows], columns=header)
