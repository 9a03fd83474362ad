"""A result as a notebook shows it: no scripts, no Bokeh, and the notebook's own colours."""

from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.report.facts import describe_input, remarks
from hannan.forecast.report.outlook import Outlook
from hannan.forecast.report.ranges import Ranges
from hannan.forecast.report.verdict import judge, score_table, verdict
from hannan.report.markup import fill

_MOST_EXPERTS = 8


def notebook_html(run: Combination, layout: Layout | None) -> str:
    outlook = Outlook(run, layout, Ranges(run), 1)
    return fill(
        "notebook.html",
        verdict=verdict(run, judge(run))[0],
        answer=outlook.sentence() if outlook.count else "",
        table=score_table(run, _MOST_EXPERTS) if run.scores.cases else None,
        unlisted=max(0, len(run.panel.names) - _MOST_EXPERTS),
        notes=remarks(run, layout),
        reading=describe_input(run, layout),
    )
