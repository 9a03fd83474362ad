"""Vovk's curve as a chart."""

import numpy as np
from bokeh.models import Column
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.losses import loss_name
from hannan.losses.mixing import AnyLoss, mixability
from hannan.numerics.checked import checked_floats
from hannan.report.charts import for_notebook
from hannan.report.parts import ACCENT, PALETTE, Chart, Line

_COLOURS = (ACCENT, *PALETTE)


def plot_mixability(*losses: AnyLoss, etas: ArrayLike | None = None) -> Column:
    """μ(η) for each loss, by default up to η = 4: a Bokeh figure that displays itself in a notebook.

    Parameters
    ----------
    losses
        Each as for `hannan.losses.mixability`.
    etas
        The rates at which to draw it.

    Examples
    --------
    >>> import hannan
    >>> figure = hannan.plot_mixability("square", "absolute", etas=[1, 2, 3])
    >>> len(figure.children)
    1
    """
    if not losses:
        raise InputError('Name at least one loss, as in plot_mixability("square", "absolute").')
    rates = np.arange(1, 41) / 10 if etas is None else np.unique(checked_floats(etas, "etas", None))
    curves = {f"mu{k}": np.asarray(mixability(loss, rates)) for k, loss in enumerate(losses)}
    lines = [Line(f"mu{k}", _label(loss), _COLOURS[k % len(_COLOURS)], width=2) for k, loss in enumerate(losses)]
    return for_notebook([Chart("Vovk's curve μ(η): mixable where it is 1", lines, {"x": rates, **curves}, "η")])


def _label(loss: AnyLoss) -> str:
    if isinstance(loss, str):
        return loss
    return loss_name(loss) if isinstance(loss, tuple) else getattr(loss, "__name__", type(loss).__name__)
