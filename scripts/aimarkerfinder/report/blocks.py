"""The content of a report, as plain blocks that the PDF and the HTML templates both render."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from aimarkerfinder.exceptions import render_options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BlockKind = Literal["title", "heading", "text", "note", "caution", "code", "table", "figure"]
MAX_MAIN_ROW_COUNT = 14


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


class Document(NamedTuple):
    """The three parts of a report. The first page and the appendix each start a page."""

    first_page: list[Block]
    main: list[Block]
    appendix: list[Block]

    @property
    def blocks(self) -> list[Block]:
        """All blocks, in order."""
        return [*self.first_page, *self.main, *self.appendix]


def assemble_document(first_page: Iterable[Block], main: Iterable[Block], appendix: Iterable[Block]) -> Document:
    """Move the long tables of `main` to the appendix, drop the tables without rows, and number tables and figures."""
    kept, long_tables = list[Block](), list[Block]()
    for block in main:
        is_long = len(block.rows) > MAX_MAIN_ROW_COUNT
        kept.append(Block("note", f"{block.text.partition('.')[0]}: see the appendix.") if is_long else block)
        long_tables += [block] * is_long
    counts = Counter[str]()

    def finish(block: Block) -> Block:
        counts[block.kind] += 1
        label = f"{block.kind.capitalize()} {counts[block.kind]}" if block.kind in ("table", "figure") else ""
        return replace(block, text=render_options(block.text), label=label)

    moved = [Block("heading", "Long tables"), *long_tables] if long_tables else []
    parts = first_page, kept, [Block("title", "Appendix"), *appended] if (appended := [*moved, *appendix]) else []
    return Document(*([finish(block) for block in part if len(block.rows) != 1] for part in parts))
