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
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import Legend, LegendItem
from bokeh.plotting import figure
from bokeh.resources import Resources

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


def draw(charts: Sequence[Chart], standalone: bool = False) -> list[Any]:
    """Figures that zoom together. Only `standalone` ones have titles and legends: a page sets its own."""
    x_range = models.DataRange1d(range_padding=0.01)
    return [_figure(chart, x_range, standalone) for chart in charts]


def for_notebook(charts: Sequence[Chart]) -> models.Column:
    """A column of figures that displays itself in a notebook, offline and without `output_notebook`."""
    column = models.Column(children=draw(charts, standalone=True), sizing_mode="stretch_width")

    def framed() -> str:
        height = sum(getattr(child, "height", None) or 300 for child in column.children) + 20
        page = escape(file_html(column, Resources(mode="inline", log_level="warn"), "hannan"))
        return f'<iframe srcdoc="{page}" style="width:100%;height:{height}px;border:0;background:#fff"></iframe>'

    # On the instance, because Bokeh takes a subclass for a new kind of model, which the browser would not know.
    column._repr_html_ = framed  # type: ignore[attr-defined]
    return column


def _figure(chart: Chart, x_range: models.Range, standalone: bool) -> Any:
    x_scale: Any = "log" if chart.log_x else "linear"
    plot: Any = figure(
        height=chart.height + 30 if standalone else chart.height,
        sizing_mode="stretch_width",
        x_range=x_range,
        x_axis_type="datetime" if chart.dated else x_scale,
        y_axis_type="log" if chart.log_y else "linear",
        tools="xbox_zoom,reset",
        toolbar_location="right",
        outline_line_color=None,
        min_border_left=60,
    )
    if chart.y_range:
        plot.y_range = models.Range1d(start=chart.y_range[0], end=chart.y_range[1])
    source = models.ColumnDataSource({name: np.asarray(column, float) for name, column in chart.data.items()})
    drawn = [(mark, _draw_mark(plot, source, chart, mark)) for mark in reversed(chart.marks)][::-1]
    _add_tooltip(plot, source, chart)
    _style(plot, chart)
    if standalone:
        plot.title = Title(text=models.PlainText(text=label(chart.title)), text_font=_FONT, text_color=INK)
        items = [
            LegendItem(label={"value": label(mark.label, 24)}, renderers=renderers)
            for mark, renderers in drawn
            if mark.label
        ]
        plot.add_layout(Legend(items=items, border_line_color=None, click_policy="hide", spacing=0), "right")
    return plot


def _draw_mark(plot: Any, source: models.ColumnDataSource, chart: Chart, mark: Line | Band | Layer) -> list[Any]:
    common = {"x": "x", "source": source, "color": mark.colour}
    if isinstance(mark, Band):
        return [plot.varea(y1=mark.low, y2=mark.high, alpha=0.15, **common)]
    if isinstance(mark, Layer):
        below = [other.column for other in chart.marks[: chart.marks.index(mark)] if isinstance(other, Layer)]
        floor, top = ({"expr": models.Stack(fields=fields)} for fields in (below, [*below, mark.column]))
        return [plot.varea(y1=floor, y2=top, alpha=0.85, **common)]
    dash = [5, 4] if mark.dashed else []
    line = plot.line(y=mark.column, line_width=mark.width, line_dash=dash, line_join="round", **common)
    line.visible = mark.width > 0
    return [line, plot.scatter(y=mark.column, size=mark.dots, line_color=None, **common)] if mark.dots else [line]


def _add_tooltip(plot: Any, source: models.ColumnDataSource, chart: Chart) -> None:
    """One tooltip for all the marks, carried by an unseen line along the first."""
    style, digits = "percent" if chart.percent else "decimal", models.CustomJSHover(code=_TIP)
    rows = [(label(chart.x_label) or "At", "@x{decimal}")]
    formatters = {"@x": models.CustomJSHover(code=_MOMENT if chart.dated else "return String(value)")}
    for mark in chart.marks:
        if mark.label:
            columns = mark[:2] if isinstance(mark, Band) else mark[:1]
            rows.append((label(mark.label, 40), " to ".join(f"@{{{name}}}{{{style}}}" for name in columns)))
            formatters |= {f"@{{{name}}}": digits for name in columns}
    carrier = plot.line("x", chart.marks[0][0], source=source, alpha=0)
    tool = models.HoverTool(renderers=[carrier], mode="vline", line_policy="nearest", visible=False, limit=1)
    tool.update(tooltips=rows, formatters=formatters)
    plot.add_tools(tool)


def _style(plot: Any, chart: Chart) -> None:
    plot.toolbar.update(logo=None, autohide=True)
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
