"""Small tables and charts for a lesson's own numbers, in HTML that follows JupyterLab's theme."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real

_BLUE = "0, 114, 178"
_LONGEST_BAR = 22  # em


@dataclass(frozen=True, repr=False)
class Figure:
    html: str
    text: str  # for a terminal

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def table(rows: Iterable[Mapping[str, object]], caption: str = "") -> Figure:
    """One mapping for each row, from a column's name to its value."""
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    values = [[row.get(name, "") for name in names] for row in rows]
    sides = ["right" if _is_number(value) else "left" for value in values[0]] if rows else []
    lines = [names, *([_written(value) for value in row] for row in values)]
    html = [
        "".join(
            _cell(text, f"text-align: {side}", "td" if number else "th")
            for text, side in zip(line, sides, strict=True)
        )
        for number, line in enumerate(lines)
    ]
    return _figure(html, lines, caption)


def bars(values: Mapping[str, float], caption: str = "", form: str = "") -> Figure:
    """A bar from zero for each value. `form` is a format for the numbers, such as ".0%"."""
    longest = max(values.values(), default=0) or 1
    html, lines = [], []
    for name, value in values.items():
        text = _formatted(value, form) if form else _written(value)
        bar = (
            f'<span style="display: inline-block; width: {_LONGEST_BAR * value / longest:.2f}em; '
            f'height: 0.9em; margin-right: 0.5em; background: rgb({_BLUE})"></span>'
        )
        html.append(_cell(name, "") + f'<td style="text-align: left">{bar}{escape(text)}</td>')
        lines.append([name, text])
    return _figure(html, lines, caption)


def grid(
    values: Iterable[Iterable[float]],
    rows: Sequence[str],
    columns: Sequence[str],
    caption: str = "",
    form: str = ".2f",
) -> Figure:
    """A matrix, in which a larger number has a deeper colour. `form` is as in `bars`."""
    numbers = [[float(value) for value in row] for row in values]
    greatest = max(max(row) for row in numbers) or 1
    html = ["".join(_cell(name, "text-align: center", "th") for name in ["", *columns])]
    lines = [["", *columns]]
    for name, row in zip(rows, numbers, strict=True):
        texts = [_formatted(value, form) for value in row]
        colours = [f"rgba({_BLUE}, {0.6 * max(0, value / greatest):.2f})" for value in row]
        cells = [
            _cell(text, f"text-align: center; background: {colour}")
            for text, colour in zip(texts, colours, strict=True)
        ]
        html.append(_cell(name, "", "th") + "".join(cells))
        lines.append([name, *texts])
    return _figure(html, lines, caption)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _formatted(value: float, form: str) -> str:
    """What rounds to zero gets no minus sign."""
    text = format(value, form)
    return format(0, form) if text == f"-{format(0, form)}" else text


def _written(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, Real) or isinstance(value, bool):
        return str(value)
    if isinstance(value, Integral):
        return f"{value:,}"
    number = float(value)
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:#.3g}".rstrip(".")


def _cell(text: str, style: str, tag: str = "td") -> str:
    return f'<{tag} style="padding: 0.3em 0.7em; {style}">{escape(text)}</{tag}>'


def _figure(rows: list[str], lines: list[list[str]], caption: str) -> Figure:
    title = f'<p style="margin: 0.4em 0"><b>{escape(caption)}</b></p>' if caption else ""
    body = "".join(f'<tr style="background: none">{row}</tr>' for row in rows)
    style = "font-size: 1em; margin-left: 0"
    html = f'<div class="mathjax_ignore">{title}<table style="{style}">{body}</table></div>'
    return Figure(html, "\n".join(filter(None, [caption, *map(" | ".join, lines)])))
