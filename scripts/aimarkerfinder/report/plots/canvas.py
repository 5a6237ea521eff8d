"""The plots' style, their layout, and their conversion to SVG.

Margins are fixed or estimated from the labels, since matplotlib's layout engines draw each figure several times.
"""

import io
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from aimarkerfinder.report.labels import shorten_name

# Lengths are in inches.
FIGURE_WIDTH = 6.7
LEGEND_ROW_HEIGHT = 0.17
LEGEND_HANDLE_WIDTH = 0.5
FONT_SIZE = 8
# DejaVu Sans's mean advance, in ems.
NARROW_WIDTH, CAPITAL_WIDTH = 0.58, 0.7
MAX_LABEL_LENGTH = 36
SEPARATOR_PATTERN = re.compile(r"[ _:;|/,-]+")
TICK_STEPS = (1, 2, 2.5, 5, 10)
MIN_DECADES_FOR_LOG_TICKS = 1.1
# Okabe and Ito's colours, which colour-blind readers can tell apart. The shapes do so in greyscale.
VERMILION, BLUE = "#D55E00", "#0072B2"
COLORS = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
SHAPES = "os^Dv<PX>*"
GREY = "#B0B0B0"
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 0}
STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    # A fixed position saves measuring the axes.
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    # Dollar signs in a name are text.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "aimarkerfinder",
}


class Margins(NamedTuple):
    """The space around each panel's axes, in inches."""

    left: float = 0.62
    right: float = 0.12
    top: float = 0.25
    bottom: float = 0.45


DEFAULT_MARGINS = Margins()
NO_MARGINS = Margins(0.02, 0.02, 0.02, 0.02)


def draw_styled(draw: Callable[[], Figure]) -> Figure:
    """Call `draw` under the report's style."""
    with matplotlib.rc_context(STYLE):
        return draw()


def render_svg(draw: Callable[[], Figure]) -> str:
    """Call `draw` under the report's style, and return its figure as SVG with editable text."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The program that displays the SVG falls back to a font that has the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        draw().savefig(svg := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None, "Type": None})
    return svg.getvalue()


def create_canvas(
    axes_height: float,
    panel_count: int = 1,
    column_count: int = 1,
    margins: Margins = DEFAULT_MARGINS,
    legend: Sequence[Line2D] = (),
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a grid of panels, and below them a legend of the lines in `legend`."""
    column_count = min(column_count, panel_count)
    labels = [shorten_name(str(line.get_label()), MAX_LABEL_LENGTH) for line in legend]
    legend_columns = max(1, int(FIGURE_WIDTH / (estimate_text_width(labels) + LEGEND_HANDLE_WIDTH)))
    legend_height = LEGEND_ROW_HEIGHT * math.ceil(len(labels) / legend_columns) + (0.06 if labels else 0)
    cell_width, cell_height = FIGURE_WIDTH / column_count, margins.top + axes_height + margins.bottom
    height = cell_height * math.ceil(panel_count / column_count) + legend_height
    figure, panels = Figure((FIGURE_WIDTH, height)), []
    for row, column in (divmod(index, column_count) for index in range(panel_count)):
        left, bottom = column * cell_width + margins.left, height - (row + 1) * cell_height + margins.bottom
        width = cell_width - margins.left - margins.right
        axes = figure.add_axes((left / FIGURE_WIDTH, bottom / height, width / FIGURE_WIDTH, axes_height / height))
        for axis, position in (
            (axes.xaxis, (0.5, -0.3 / axes_height)),
            (axes.yaxis, (0.16 / width - margins.left / width, 0.5)),
        ):
            axis.set_major_locator(MaxNLocator(4 if column_count > 2 else 6, steps=TICK_STEPS))
            axis.set_label_coords(*position)
        panels.append(axes)
    if labels:
        # matplotlib drops a label that starts with an underscore.
        labels = [f" {label}" for label in labels]
        figure.legend(legend, labels, loc="lower center", ncols=legend_columns, handletextpad=0.4, borderaxespad=0)
    return figure, panels


def get_style(index: int) -> dict[str, Any]:
    """Return the colour and the marker shape of the series at `index`."""
    return {"color": COLORS[index % len(COLORS)], "marker": SHAPES[index % len(SHAPES)]}


def create_legend_entry(label: str, **style: Any) -> Line2D:
    """Return a legend entry with the line properties `style`."""
    return Line2D([], [], label=label, **style)


def estimate_text_width(texts: Iterable[str]) -> float:
    """Estimate the width of the widest of `texts`, in inches."""

    def estimate_advance(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character == "…":
            return 1
        return CAPITAL_WIDTH if character.isupper() or character.isdigit() else NARROW_WIDTH

    return max((sum(map(estimate_advance, text)) for text in texts), default=0) * FONT_SIZE / 72


def wrap_name(name: str, width: float) -> str:
    """Break `name` into at most two lines of `width` inches, after a separator near its middle if one fits."""
    line_length = max(4, int(width * len(name) / (estimate_text_width([name]) or 1)))
    name = shorten_name(name, 2 * line_length)
    if len(name) <= line_length:
        return name
    breaks = [match.end() for match in SEPARATOR_PATTERN.finditer(name)]
    fitting = [index for index in breaks if len(name) - line_length <= index <= line_length]
    index = min(fitting, key=lambda index: abs(2 * index - len(name)), default=len(name) // 2)
    return f"{name[:index].rstrip()}\n{name[index:]}"


def label_raw_units(axis: Axis, is_logged: bool, max_tick_count: int = 5) -> None:
    """Label `axis` in raw units. If `is_logged`, its coordinates are common logarithms."""
    low, high = axis.get_view_interval()
    locator = MaxNLocator(max_tick_count, steps=TICK_STEPS)
    ticks = locator.tick_values(10**low, 10**high) if is_logged else locator.tick_values(low, high)
    if is_logged and high - low >= MIN_DECADES_FOR_LOG_TICKS:
        mantissas = (1,) if high - low >= 2 else (1, 3)
        ticks = [
            mantissa * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for mantissa in mantissas
        ]
    positions = [math.log10(tick) for tick in ticks if tick > 0] if is_logged else list(ticks)
    positions = [position for position in positions if low <= position <= high]
    axis.set_ticks(positions[:: math.ceil(len(positions) / max_tick_count) or 1])
    axis.set_major_formatter(FuncFormatter(lambda value, _: _format_tick(10**value if is_logged else value)))


def _format_tick(value: float) -> str:
    """Return at most five digits, with a short exponent such as 1e6."""
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:z.5g}")
