"""A chart as its titles and a table of the values that the file keeps beside it."""

from contextlib import suppress

from browserfetch.readers.office.archive import Element, text_of
from browserfetch.readers.office.sheets import shown
from browserfetch.readers.office.write import lines, paragraph, table


def chart(root: Element) -> str:
    titles = filter(None, map(_words, root.iter("{*}title")))
    html = paragraph(f"Chart: {'; '.join(titles)}".removesuffix(": "))
    # Series share a table if they share their categories.
    groups: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in root.iter("{*}ser"):
        categories = _points(series, "cat") or _points(series, "xVal")
        columns = groups.setdefault(tuple(categories.items()), [])
        name = _words(series.find("{*}tx")) or "Value"
        columns.append((name, _points(series, "val") or _points(series, "yVal")))
        if sizes := _points(series, "bubbleSize"):
            columns.append(("Size", sizes))
    for pairs, columns in groups.items():
        labels = dict(pairs)
        indices = sorted({*labels, *(index for _, values in columns for index in values)})
        rows = [["Category", *(name for name, _ in columns)]]
        rows += (
            [
                labels.get(at, "") if labels else str(at + 1),
                *(values.get(at, "") for _, values in columns),
            ]
            for at in indices
        )
        html += table(map(lines, row) for row in rows) if indices else ""
    return html


def _words(element: Element | None) -> str:
    parts = () if element is None else element.iter("{*}p", "{*}v")
    return " ".join(filter(None, map(text_of, parts)))


def _points(series: Element, name: str) -> dict[int, str]:
    """By index. Categories may have levels, of which the outermost comes last."""
    points: dict[int, str] = {}
    code = series.findtext(f"{{*}}{name}//{{*}}formatCode")
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        index, text = int(point.get("idx", 0)), text_of(point)
        if code:
            with suppress(ValueError):  # Such as #N/A.
                text = shown(float(text), code)
        points[index] = f"{text} {points.get(index, '')}".strip()
    return points
