"""The reports' files. matplotlib draws each figure once, as SVG; Typst sets the PDF and converts the SVGs to PNG."""

import base64
import json
import sys
from datetime import date
from functools import cache, partial
from pathlib import Path

import jinja2
import matplotlib
import typst
from matplotlib.figure import Figure

from aimarkerfinder import __version__
from aimarkerfinder.exceptions import InputError, render_options
from aimarkerfinder.report.blocks import Block, Document
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.external import build_external_document
from aimarkerfinder.report.external_data import ExternalReportData
from aimarkerfinder.report.frame import build_document
from aimarkerfinder.report.overview import build_overview
from aimarkerfinder.report.plots.canvas import draw_styled, render_svg
from aimarkerfinder.report.sections import create_sections
from aimarkerfinder.report.verdict import build_verdict, format_verdict_text
from aimarkerfinder.report.workbook import build_workbook
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.parallel import parallel_map

TEMPLATE_DIRECTORY = Path(__file__).parent
# matplotlib's fonts, in which the figures were laid out, and conda's. Typst also searches the system's.
FONT_DIRECTORIES = (Path(matplotlib.get_data_path(), "fonts", "ttf"), Path(sys.prefix, "fonts"))
PNG_TEMPLATE = b'#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), format: "svg")'
PIXELS_PER_INCH = 200
MAX_INPUT_NAMES = 3


class Report:
    """The report on `data`."""

    def __init__(self, data: ResultData) -> None:
        self._data, self._sections, self._verdict = data, create_sections(data.fitted), build_verdict(data)
        self._document = build_document(data, self._sections, self._verdict)
        self._header = _format_header(data.description.input_names if data.description else [])

    @property
    def figure_names(self) -> list[str]:
        """The names of this report's figures, in its order."""
        return [block.name for block in self._document.blocks if block.draw]

    def plot_figure(self, name: str) -> Figure:
        """Draw the figure `name`, one of `figure_names`."""
        for block in self._document.blocks:
            if block.draw and block.name == name:
                return draw_styled(block.draw)
        names = format_names(self.figure_names, len(self.figure_names))
        raise InputError(f"this report has no figure '{name}'. Choose from {names}.")

    def render_first_page(self) -> str:
        """Return the first page as a self-contained HTML fragment, whose style applies to nothing outside it."""
        blocks = self._document.first_page
        return _render_html(blocks, _draw_figures(blocks, 1), self._header, is_fragment=True)

    def render_files(self, process_count: int = 1) -> dict[str, str | bytes]:
        """Return the content of each of `files.REPORT_FILES` that this report has, by name."""
        data, verdict, document = self._data, self._verdict, self._document
        svgs = _draw_figures(document.blocks, process_count)
        statements = [verdict.headline, *verdict.paragraphs, *verdict.cautions, *verdict.notes]
        files: dict[str, str | bytes] = {
            "report.pdf": _render_pdf(document, svgs, self._header),
            "report.html": _render_html(document.blocks, svgs, self._header),
            "results.xlsx": build_workbook(data, list(map(render_options, statements)), self._sections),
            "verdict.txt": format_verdict_text(verdict, data),
            **build_overview(data, verdict, document.first_page),
        }
        for name, svg in svgs.items():
            files |= {f"figures/{name}.svg": svg, f"figures/{name}.png": _compile(PNG_TEMPLATE, {"svg": svg}, "png")}
        return files


def render_external_pdf(data: ExternalReportData) -> bytes:
    """Return the external validation's report."""
    document = build_external_document(data, create_sections(data.fitted, data.validation.predictor_name))
    return _render_pdf(document, _draw_figures(document.blocks, 1), _format_header(data.input_names))


def _format_header(input_names: list[str]) -> str:
    parts = [f"AIMarkerFinder {__version__}", format_names(input_names, MAX_INPUT_NAMES), date.today().isoformat()]
    return " · ".join(filter(None, parts))


def _draw_figures(blocks: list[Block], process_count: int) -> dict[str, str]:
    figures = {block.name: block for block in blocks if block.draw}
    svgs = parallel_map(partial(_draw_figure, figures), list(figures), process_count, trains=False)
    return dict(zip(figures, svgs, strict=True))


def _draw_figure(figures: dict[str, Block], name: str) -> str:
    draw = figures[name].draw
    assert draw is not None
    return render_svg(draw)


def _render_pdf(document: Document, svgs: dict[str, str], header: str) -> bytes:
    content = [[vars(block) | {"draw": None} for block in part] for part in document]
    inputs = {"parts": json.dumps(content), "figures": json.dumps(svgs), "header": header}
    return _compile((TEMPLATE_DIRECTORY / "report.typ").read_bytes(), inputs, "pdf")


def _render_html(blocks: list[Block], svgs: dict[str, str], header: str, is_fragment: bool = False) -> str:
    template = jinja2.Template(
        (TEMPLATE_DIRECTORY / "report.html").read_text("utf-8"), autoescape=True, trim_blocks=True
    )
    figures = {name: base64.b64encode(svg.encode()).decode() for name, svg in svgs.items()}
    return template.render(blocks=blocks, figures=figures, header=header, is_fragment=is_fragment)


@cache
def _get_compiler() -> typst.Compiler:
    return typst.Compiler(font_paths=[str(directory) for directory in FONT_DIRECTORIES if directory.is_dir()])


def _compile(source: bytes, inputs: dict[str, str], output_format: "typst.OutputFormat") -> bytes:
    compiled = _get_compiler().compile(source, format=output_format, ppi=PIXELS_PER_INCH, sys_inputs=inputs)
    assert isinstance(compiled, bytes)
    return compiled
