"""The templates, and the one way in which text enters them. Importing this does not load Bokeh."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hannan.text import number, printable


def label(text: str, most: int = 80) -> str:
    """A name cut to fit, with its control characters spelled out."""
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def fill(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _shown(value: object) -> object:
    return label(value, 2000) if isinstance(value, str) and not isinstance(value, Markup) else value


_TEMPLATES = Environment(
    loader=PackageLoader("hannan.report", "assets"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"label": label, "number": number, "kind": lambda part: type(part).__name__}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
