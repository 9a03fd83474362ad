"""A page as one HTML file that needs no network."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bokeh.embed import json_item
from markupsafe import Markup

from hannan.files.output import check_page_path, replacing
from hannan.report.charts import BOKEH, empty_figure
from hannan.report.markup import fill, label
from hannan.report.packing import pack
from hannan.report.parts import Chart, Page, Picker, View

_OPTION = re.compile(r"(?<!\S)--[a-z]")


def render(page: Page) -> str:
    return fill("page.html", page=page, script_data=_script_data, bokeh=Markup(BOKEH.render_js()))


def write_page(page: Page, path: Path, inputs: Iterable[Path] = ()) -> None:
    check_page_path(path)
    inputs = list(inputs)
    page = replace(page, notes=[_for_readers(note, inputs) for note in page.notes])
    with replacing(path, inputs) as draft:
        draft.write_text(render(page), "utf-8")


def _for_readers(note: str, inputs: Sequence[Path]) -> str:
    """A page is sent on, so its notes name files without the sender's folders, and give no advice on options."""
    for path in (path for path in inputs if path.name in note):
        folder = "|".join([*(re.escape(form(path.parent)) for form in (os.path.abspath, os.path.relpath)), r"\S*"])
        note = re.sub(rf"(?<!\S)(?:{folder})[/\\](?={re.escape(path.name)})", "", note)
    fact, *rest = re.split(r"(?<=\.) ", note)
    return " ".join([fact, *(sentence for sentence in rest if not _OPTION.search(sentence))])


def _script_data(part: Chart | Picker) -> dict[str, Any]:
    """What `group.js` needs. A lone chart is a picker with nothing to pick."""
    picker = part if isinstance(part, Picker) else Picker({}, [part], {(): View("", part.data, part.future)})
    views, rows, first = {}, 0, picker.charts[0]
    for places, view in picker.views.items():
        start, rows = rows, rows + view.data["x"].size
        views[",".join(map(str, places))] = view._asdict() | {"data": [start, rows]}
    tables = [view.data for view in picker.views.values()]
    return {
        "charts": list(map(_described, picker.charts)),
        "axis": {"name": label(first.x_label), "dated": first.dated, "is_timeline": picker is part},
        "views": views,
        "names": list(tables[0]),
        "numbers": pack(tables),
    }


def _described(chart: Chart) -> dict[str, Any]:
    marks = [mark._asdict() | {"kind": type(mark).__name__, "label": label(mark.label, 40)} for mark in chart.marks]
    figure = json_item(empty_figure(chart))
    return {"figure": figure, "marks": marks, "percent": chart.percent, "log": chart.log_y, "limits": chart.y_range}
