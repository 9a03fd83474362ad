"""The manual as a site. Its source is the checkout itself, so that every link works both there and here."""

import inspect
import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from reference import write_reference

from hannan import __version__

project, release, html_title = "hannan", __version__, f"hannan {__version__}"
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "docs",
    "docs/*.md",
    "docs/reference",
    "docs/reference/*",
]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright, html_copy_source = "furo", False, False
myst_heading_anchors, smartquotes, highlight_language = 3, False, "none"
default_role, add_module_names, toc_object_entries_show_parents = "code", False, "hide"
autodoc_member_order, autodoc_typehints = "bysource", "none"

napoleon_use_param = napoleon_attr_annotations = False  # so that parameters which share a description stay together
html_static_path, html_css_files = ["site.css"], ["site.css"]

# The sidebar. A page that is in no section goes with the forecasts.
_SECTIONS = {
    "Getting started": "tutorial tutorial_planning",
    "Forecasts": "combine quantiles planning tables layouts hubs state report auto cluster",
    "Other jobs": "calibration pricing games trees ranking service",
    "Theory": "theory rules approach structured",
    "Reference": "reference/* glossary",
    "Project": "benchmarks architecture ../CONTRIBUTING ../CHANGELOG",
}


def _add_sidebar(app, page, source):
    if page != root_doc:
        return
    sections = {caption: names.split() for caption, names in _SECTIONS.items()}
    listed = {name for names in sections.values() for name in names}
    sections["Forecasts"] += sorted({path.stem for path in Path(app.srcdir, "docs").glob("*.md")} - listed)
    for caption, names in sections.items():
        pages = "\n".join(f"docs/{name}" for name in names)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n\n{pages}\n```\n"


def _keep_formulas(app, what, name, value, options, lines):
    """Docstrings write |x| for a size and indent a formula, both of which reStructuredText would misread."""
    prose, heading, rest = re.split(r"(^Parameters$|^Examples$|\Z)", "\n".join(lines), maxsplit=1, flags=re.M)
    prose = re.sub(r"^    \S.*$", "\n\\g<0>\n", prose.replace("|", r"\|"), flags=re.M)
    lines[:] = (prose + heading + rest).split("\n")


def _hide_state(app, what, name, value, options, signature, returns):
    """A rule's arrays are fields, but no parameters of its callers'."""
    if inspect.isclass(value) and (defaults := getattr(value, "_field_defaults", None)) and hasattr(value, "weigh"):
        stated = [field for field in value._fields if isinstance(defaults.get(field), float | None)]
        return f"({', '.join(f'{field}={defaults[field]}' if field in defaults else field for field in stated)})", None
    return None


def _add_index(app, error):
    if not error:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("builder-inited", lambda app: write_reference(Path(app.srcdir, "docs", "reference")))
    app.connect("source-read", _add_sidebar)
    app.connect("autodoc-process-docstring", _keep_formulas, priority=400)  # before Napoleon
    app.connect("autodoc-process-signature", _hide_state)
    app.connect("build-finished", _add_index)
