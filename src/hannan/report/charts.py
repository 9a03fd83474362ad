"""Charts as Bokeh figures, all in one style.

Bokeh reads `$$…$$` in a title as mathematics, and `@name` or markup in a tooltip's value as a template. So users' text
goes only where it is taken literally: `PlainText`, legends, and the labels of tooltips.
"""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from bokeh import models
from bokeh.embed import file_html
from bokeh.models.annotations.geometry import BoxAnnotation, Span
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import Legend, LegendItem
from bokeh.plotting import figure
from bokeh.resources import Resources

from hannan.numerics.arrays import Floats
from hannan.report.markup import label
from hannan.report.parts import FAINT, GREY, INK, Band, Chart, Layer, Line

BOKEH = Resources(mode="inline", components=["bokeh"], log_level="warn")  # without widgets or MathJax

_FONT = "system-ui, Helvetica, Arial, sans-serif"
_TICK = """
const size = Math.max(...ticks.map(Math.abs))
const notation = size >= 1e15 || (size > 0 && size < 1e-5) ? "scientific" : size >= 1e6 ? "compact" : "standard"
return tick.toLocaleString("en-US", {notation, style, useGrouping: grouped, maximumSignificantDigits: 10})"""
_TIP = """
const digits = {maximumSignificantDigits: format == "percent" ? 3 : 6}
return isNaN(value) ? "-" : value.toLocaleString("en-US", {style: format, ...digits})"""
_MOMENT = 'return new Date(value).toISOString().replace(/(T00:00)?(:00)?(.000)?Z/, "").replace("T", " ")'


def empty_figure(chart: Chart) -> Any:
    """A figure for the page, whose script fills it, sets its ranges and answers the reader."""
    plot = _figure(chart, x_range=(1, 2), y_range=(1, 2), tools="", toolbar_location=None)
    plot.update(sizing_mode="stretch_both", height=None, background_fill_color=None, border_fill_color=None)
    columns = [name for mark in chart.marks if isinstance(mark, Line) for name in (mark.column, _dots(mark))]
    source = models.ColumnDataSource({name: [] for name in ("x", *columns)})
    for place, mark in reversed(list(enumerate(chart.marks))):
        if isinstance(mark, Line):
            _draw_line(plot, source, mark, _dots(mark), str(place))
        else:
            _draw_area(plot, {"x": [], "y": []}, mark, str(place))
    _mark_future(plot, None)
    return plot


def for_notebook(charts: Sequence[Chart]) -> models.Column:
    """Figures that zoom together, in a column that displays itself offline and without `output_notebook`."""
    x_range = models.DataRange1d(range_padding=0.01)
    column = models.Column(children=[_standalone(chart, x_range) for chart in charts], sizing_mode="stretch_width")

    def framed() -> str:
        height = sum(getattr(child, "height", None) or 300 for child in column.children) + 20
        page = escape(file_html(column, Resources(mode="inline", log_level="warn"), "hannan"))
        return f'<iframe srcdoc="{page}" style="width:100%;height:{height}px;border:0;background:#fff"></iframe>'

    # On the instance, because Bokeh takes a subclass for a new kind of model, which the browser would not know.
    column._repr_html_ = framed  # type: ignore[attr-defined]
    return column


def _standalone(chart: Chart, x_range: models.Range) -> Any:
    """A figure with its own data, title, legend and tools."""
    y_range = chart.y_range or models.DataRange1d(only_visible=True)
    plot = _figure(chart, x_range=x_range, y_range=y_range, tools="xbox_zoom,reset", toolbar_location="right")
    plot.toolbar.update(logo=None, autohide=True)
    source = models.ColumnDataSource({name: np.asarray(column, float) for name, column in chart.data.items()})
    _add_tooltip(plot, source, chart)
    items = []
    for mark in reversed(chart.marks):
        if isinstance(mark, Line):
            renderers = _draw_line(plot, source, mark, mark.column if mark.dots else None)
        else:
            renderers = [_draw_area(plot, _outline(chart, mark), mark)]
        if mark.label:
            items.append(LegendItem(label={"value": label(mark.label, 24)}, renderers=renderers))
    if chart.future is not None:
        _mark_future(plot, chart.future)
    plot.title = Title(text=models.PlainText(text=label(chart.title)), text_font=_FONT, text_color=INK)
    plot.add_layout(Legend(items=items[::-1], border_line_color=None, click_policy="hide", spacing=0), "right")
    return plot


def _figure(chart: Chart, **options: Any) -> Any:
    x_scale: Any = "log" if chart.log_x else "linear"
    plot = figure(
        height=chart.height + 30,
        sizing_mode="stretch_width",
        x_axis_type="datetime" if chart.dated else x_scale,
        y_axis_type="log" if chart.log_y else "linear",
        outline_line_color=None,
        min_border_left=52,
        **options,
    )
    _style(plot, chart)
    return plot


def _dots(line: Line) -> str:
    return f"{line.column} dots"


def _draw_line(plot: Any, source: models.ColumnDataSource, line: Line, dots: str | None, name: str = "") -> list[Any]:
    common = {"x": "x", "source": source, "color": line.colour, "name": name, "visible": not line.hidden}
    stroke = {"line_width": line.width, "line_dash": [5, 4] if line.dashed else [], "line_join": "round"}
    drawn = [plot.line(y=line.column, **stroke, **common)] if line.width else []
    return [*drawn, plot.scatter(y=dots, size=line.dots or 5, line_color=None, **common)] if dots else drawn


def _draw_area(plot: Any, outline: dict[str, Any], mark: Band | Layer, name: str = "") -> Any:
    """As a patch, since Bokeh's areas run across gaps."""
    style = {"color": mark.colour, "alpha": 0.17 if isinstance(mark, Band) else 0.85, "line_color": None}
    return plot.patch("x", "y", source=models.ColumnDataSource(outline), name=name, **style)


def _outline(chart: Chart, mark: Band | Layer) -> dict[str, Floats]:
    """A polygon for each unbroken stretch, with NaN between them."""
    data = chart.data
    if isinstance(mark, Band):
        low, high = data[mark.low], data[mark.high]
    else:
        below = (data[other.column] for other in chart.marks[: chart.marks.index(mark)] if isinstance(other, Layer))
        low = sum(below, np.zeros(data["x"].size))
        high = low + data[mark.column]
    edges = np.flatnonzero(np.diff(np.isfinite(low + high), prepend=False, append=False)).reshape(-1, 2)

    def around(out: Floats, back: Floats) -> Floats:
        return np.concatenate([[], *(np.r_[out[a:b], back[a:b][::-1], np.nan] for a, b in edges)])

    return {"x": around(data["x"], data["x"]), "y": around(low, high)}


def _mark_future(plot: Any, start: float | None) -> None:
    common: dict[str, Any] = {"name": "future", "visible": start is not None}
    plot.add_layout(BoxAnnotation(left=start or 0, fill_color=GREY, fill_alpha=0.1, line_color=None, **common))
    plot.add_layout(Span(location=start or 0, dimension="height", line_color=GREY, line_dash=[3, 3], **common))


def _add_tooltip(plot: Any, source: models.ColumnDataSource, chart: Chart) -> None:
    """One tooltip for all the marks, carried by an unseen line along the first."""
    style, digits = "percent" if chart.percent else "decimal", models.CustomJSHover(code=_TIP)
    rows = [(label(chart.x_label) or "At", "@x{decimal}")]
    formatters = {"@x": models.CustomJSHover(code=_MOMENT if chart.dated else "return String(value)")}
    for mark in chart.marks:
        if mark.label and not (isinstance(mark, Line) and mark.hidden):
            columns = mark[:2] if isinstance(mark, Band) else mark[:1]
            rows.append((label(mark.label, 40), " to ".join(f"@{{{name}}}{{{style}}}" for name in columns)))
            formatters |= {f"@{{{name}}}": digits for name in columns}
    carrier = plot.line("x", chart.marks[0][0], source=source, alpha=0)
    tool = models.HoverTool(renderers=[carrier], mode="vline", line_policy="nearest", visible=False, limit=1)
    tool.update(tooltips=rows, formatters=formatters)
    plot.add_tools(tool)


def _style(plot: Any, chart: Chart) -> None:
    plot.xgrid.visible = False
    plot.ygrid.grid_line_color = "#edf0f4"
    for axis in (plot.xaxis[0], plot.yaxis[0]):
        axis.update(minor_tick_line_color=None, major_tick_line_color=FAINT, major_tick_in=0, axis_line_color=FAINT)
        axis.update(major_label_text_font=_FONT, major_label_text_color="#5b6775", major_label_text_font_size="11px")
        axis.update(axis_label_text_font=_FONT, axis_label_text_color=GREY, axis_label_text_font_style="normal")
    plot.yaxis[0].update(axis_line_color=None, major_tick_line_color=None)
    plot.xaxis.major_label_policy = models.NoOverlap(min_distance=14)
    if not chart.log_y:
        plot.yaxis.ticker.desired_num_ticks = max(3, chart.height // 55)
        options = {"style": "percent" if chart.percent else "decimal", "grouped": True}
        plot.yaxis.formatter = models.CustomJSTickFormatter(code=_TICK, args=options)
    if chart.dated:
        plot.xaxis.formatter = models.DatetimeTickFormatter(
            days="%d %b %Y", months="%b %Y", hours="%d %b %H:%M", hourmin="%H:%M", minutes="%H:%M"
        )
        return
    plot.xaxis.axis_label = models.PlainText(text=label(chart.x_label)) if chart.x_label else None
    if not chart.log_x:
        plot.xaxis.formatter = models.CustomJSTickFormatter(code=_TICK, args={"style": "decimal", "grouped": False})
        plot.xaxis.ticker.min_interval = float(not (chart.data["x"] % 1).any())  # no ticks between whole numbers
