"""A few bar charts in one SVG, one for each measure, with a bar for each reader."""

from typing import Any

PANELS = {
    "whole": "Pages read whole, of 24 (more is better)",
    "rendered_s": "Client-rendered page, median seconds (less is better)",
    "static_s": "Server-rendered page, median seconds (less is better)",
    "per_s": "Good pages a second, 4 at once (more is better)",
    "peak_mb": "Peak memory in that run, MB (less is better)",
}
WIDTH, LABEL, BAR, ROW = 670, 160, 440, 22


def draw(readers: dict[str, dict[str, Any]]) -> str:
    parts, y = [], 6
    for key, title in PANELS.items():
        y += ROW
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{title}</text>')
        measured = {name: figures for name, figures in readers.items() if key in figures}
        most = max(figures[key] for figures in measured.values())
        for name, figures in measured.items():
            y += ROW
            width = round(BAR * figures[key] / most)
            colour = "#0b6bcb" if name.startswith("browserfetch") else "#a8b1bb"
            parts += [
                f'<text x="{LABEL - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{LABEL}" y="{y - 13}" width="{width}" height="16" fill="{colour}"/>',
                f'<text x="{LABEL + width + 6}" y="{y}">{figures[key]:g}</text>',
            ]
        y += 12
    head = f'viewBox="0 0 {WIDTH} {y}" width="{WIDTH}" font-family="sans-serif" font-size="13"'
    ground = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {head}>', ground, *parts, "</svg>\n"]
    )
