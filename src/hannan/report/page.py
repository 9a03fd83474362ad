"""A page as one HTML file that needs no network."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bokeh.embed import json_item
from markupsafe import Markup

from hannan.files.output import check_page_path, replacing
from hannan.report.charts import BOKEH, draw
from hannan.report.markup import fill
from hannan.report.packing import pack
from hannan.report.parts import Chart, Page, Picker


def render(page: Page) -> str:
    return fill("page.html", page=page, figures=_figures, views=_views, bokeh=Markup(BOKEH.render_js()))


def write_page(page: Page, path: Path, inputs: Iterable[Path] = ()) -> None:
    check_page_path(path)
    with replacing(path, inputs) as draft:
        draft.write_text(render(page), "utf-8")


def _figures(charts: list[Chart]) -> list[Any]:
    # Each is a document of its own, so cannot share a range: the page's script links them.
    return [json_item(draw([chart])[0]) for chart in charts]


def _views(picker: Picker) -> dict[str, object]:
    return {",".join(map(str, places)): pack(view) for places, view in picker.views.items()}
