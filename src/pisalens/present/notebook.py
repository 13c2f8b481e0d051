"""How a result shows in Jupyter: its first figure and its main table, with no script."""

from html import escape

from pisalens.errors import listing
from pisalens.present.page.shown import inline_svg
from pisalens.present.plotting import charts, to_svg
from pisalens.present.report import Document, Part


def mime_bundle(result: Part | Document) -> dict[str, str]:
    report = Document.of(result)
    drawn = next((each for part in report.parts for each in charts(part, report)), None)
    (_, table), *others = result.tables.items()
    lines = [*report.notes]
    if others:
        lines.append(f"Other tables: {listing((name for name, _ in others), 50)}.")
    pieces = [
        inline_svg(to_svg(drawn.chart), f"n{id(result)}") if drawn else "",
        table._repr_html_(),
    ]
    pieces += [f"<p><small>{escape(line)}</small></p>" for line in lines]
    return {"text/html": "".join(pieces), "text/plain": repr(result)}
