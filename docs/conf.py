"""Builds the manual as a site that needs no network: `sphinx-build docs site`."""

import re
from inspect import getdoc
from pathlib import Path

import pisalens
from pisalens.analyses import registry
from pisalens.analyses.functions import own_parameters_of

project, release = "pisalens", pisalens.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "code"
highlight_language = "text"
smartquotes = False  # It would turn an option's two hyphens into a dash.
autodoc_typehints, autodoc_member_order = "none", "bysource"
html_theme, html_title = "furo", f"pisalens {release}"
html_show_copyright = html_copy_source = False

README = Path(__file__).parents[1] / "README.md"
CLASSES = {
    "pisalens.Dataset": "countries, notes, title, define, to_polars, variable, has",
    "pisalens.Result": "table, tables, to_pandas",
    "pisalens.present.results.Study": "notes, tables, to_pandas",
    "pisalens.present.report.Document": "notes, tables, to_pandas",
    "pisalens.InputError": "",
}
"""What the functions return or raise, each with the members that are meant for users."""


def fill_page(app, name, source):
    """Put the README on the first page, and every function and class on the API's."""
    if name == "index":
        links = re.sub(r"\]\((?!http|#)", "](../", README.read_text(encoding="utf-8"))
        source[0] = links.replace("](../docs/", "](") + source[0]
    elif name == "api":
        for title, names in registry.SECTIONS.items():
            source[0] += _section(title, [f".. autofunction:: pisalens.{each}" for each in names])
        source[0] += _section("Classes", [*map(_class, CLASSES)])


def _section(title, directives):
    return f"\n## {title}\n\n```{{eval-rst}}\n" + "\n\n".join(directives) + "\n```\n"


def _class(name):
    members = f"\n   :members: {CLASSES[name]}\n   :inherited-members:\n   :undoc-members:"
    return f".. autoclass:: {name}()" + (members if CLASSES[name] else "")


def leave_out_shared_options(app, what, name, function, options, lines):
    if what == "function":
        kind = registry.request_class(function.__name__)
        # A star in a help text is a wildcard or a product, never emphasis.
        own = [f"    {o.name}: {o.help}".replace("*", r"\*") for o in own_parameters_of(kind)]
        lines[:] = [*getdoc(kind).splitlines(), "", *(["Args:", *own] if own else [])]


def setup(app):
    app.connect("source-read", fill_page)
    app.connect("autodoc-process-docstring", leave_out_shared_options, priority=100)
