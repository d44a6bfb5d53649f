"""Draws appsetd's costs beside the reference's, as SVG."""
from html import escape

from bench import report

WIDTH = 800
LEFT = 270
LONGEST_BAR = 360
TOP = 64
ROW_HEIGHT = 42
OURS, THEIRS = "#0b6bcb", "#b4bcc6"


def _text(x, y, text, more=""):
    return f'<text x="{x:.0f}" y="{y}" {more}>{escape(text)}</text>'


def _bar(y, share, colour, label):
    length = max(share * LONGEST_BAR, 1)
    return (f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="14" fill="{colour}"/>'
            + _text(LEFT + length + 6, y + 12, label))


def _row(y, row):
    unit, longest = row.measure.unit, max(row.ours, row.baseline)
    return "".join([
        _text(LEFT - 10, y + 12, row.measure.title, 'text-anchor="end"'),
        _text(LEFT - 10, y + 28, row.shape, 'text-anchor="end" fill="#59636e"'),
        _bar(y, row.baseline / longest, THEIRS, f"{report.number(row.baseline)} {unit}"),
        _bar(y + 16, row.ours / longest, OURS, f"{report.number(row.ours)} {unit}"),
        _text(WIDTH - 16, y + 20, report.ratio_text(row.ratio),
              'text-anchor="end" font-weight="bold"')])


def draw(figures, title):
    rows = [row for row in report.rows(figures)
            if row.measure.baseline == "reference" and row.baseline]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{TOP + ROW_HEIGHT * len(rows)}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(16, 24, title, 'font-size="16" font-weight="bold"'),
        _text(16, 44, "appsetd in blue, the better of the references in grey. Shorter is better, "
                      "and each pair has its own scale."),
        *(_row(TOP + ROW_HEIGHT * number, row) for number, row in enumerate(rows)),
        "</svg>\n"])
