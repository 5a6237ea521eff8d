"""The content of a report, as plain blocks that the PDF and the HTML templates both render."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BlockKind = Literal["title", "heading", "text", "caution", "code", "table", "figure"]


@dataclass(frozen=True)
class Block:
    """One element of a report.

    Attributes
    ----------
    text
        For a table or a figure, its caption.
    rows
        A table's header, and then its rows.
    name, draw
        A figure's file name without the suffix, and the function that draws it.
    label
        The number of a table or a figure, such as 'Table 2'.
    """

    kind: BlockKind
    text: str
    rows: list[list[str]] = field(default_factory=list)
    name: str = ""
    draw: "Callable[[], Figure] | None" = None
    label: str = ""


def create_paragraphs(texts: Iterable[str], kind: BlockKind = "text") -> list[Block]:
    """Return a block for each of `texts` that is not empty."""
    return [Block(kind, text) for text in texts if text]


def create_table(columns: Mapping[str, Iterable[str]], caption: str) -> Block:
    """Return a table, given the cells of its `columns` by heading."""
    return create_row_table(list(columns), zip(*columns.values(), strict=True), caption)


def create_row_table(header: Sequence[str], rows: Iterable[Sequence[str]], caption: str) -> Block:
    """Return a table, given its `header` and `rows`."""
    return Block("table", caption, [list(header), *map(list, rows)])


def create_figure[*Arguments](
    name: str, caption: str, draw: "Callable[[*Arguments], Figure]", *arguments: *Arguments
) -> Block:
    """Return a figure that `draw` will draw from `arguments`. `name` must be in `files.PLOT_NAMES`."""
    return Block("figure", caption, name=name, draw=partial(draw, *arguments))


def number_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Label the tables and the figures with numbers, each from 1."""
    counts, numbered = Counter[str](), []
    for block in blocks:
        counts[block.kind] += 1
        is_numbered = block.kind in ("table", "figure")
        numbered.append(
            replace(block, label=f"{block.kind.capitalize()} {counts[block.kind]}") if is_numbered else block
        )
    return numbered
