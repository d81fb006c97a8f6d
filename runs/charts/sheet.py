"""Where the parts of a chart go in a file of its own, which has no browser to lay out its text."""

import textwrap
import unicodedata
from typing import NamedTuple

from runs.charts.chart import Chart
from runs.charts.plots import DrawnTrace, Plot

# In pixels.
_WIDTH, _MARGIN, _GAP = 860, 20, 10
_TITLE_SIZE, _TEXT_SIZE, _NOTE_SIZE = 17, 13, 11
_Y_LABELS, _X_LABELS, _LEGEND_KEY = 58, 24, 30
# The width of a character, as a share of its size. The reader's font is unknown, so it is generous.
_CHARACTER, _WIDE_CHARACTER = 0.6, 1.05
_LINE_HEIGHT = 1.45


def capitalised(text: str) -> str:
    """Unless it starts with an identifier, such as `fast_p`."""
    first_word = text.partition(" ")[0]
    return text if "_" in first_word else text[:1].upper() + text[1:]


class TextLine(NamedTuple):
    text: str
    # Its class in the file's stylesheet.
    style: str
    size: int
    x: int
    y: int


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Sheet:
    """From the top: the title and subject, the drawing, its legend, and the notes."""

    width = _WIDTH

    def __init__(self, chart: Chart, title: str, notes: list[str]) -> None:
        self.lines: list[TextLine] = []
        # Each trace of the legend, with the place of its mark.
        self.keys: list[tuple[DrawnTrace, int, int]] = []
        self.height = _MARGIN - _GAP
        self._write(title, "strong", _TITLE_SIZE)
        self._write(chart.subject, "plain", _TEXT_SIZE)
        self.height += _GAP
        if isinstance(chart, Plot):
            self._place_plot(chart)
        else:
            self._place_drawing(chart, _MARGIN)
        self.height += _GAP
        for note in notes:
            self._write(note, "note", _NOTE_SIZE)
        self.height += _MARGIN

    def _place_drawing(self, chart: Chart, left: int) -> None:
        self.box = Box(left, self.height, _WIDTH - _MARGIN - left, chart.height)
        self.height += chart.height

    def _place_plot(self, plot: Plot) -> None:
        self._write(capitalised(plot.y_title), "note", _TEXT_SIZE)
        self.height += _GAP
        self._place_drawing(plot, _MARGIN + _Y_LABELS)
        self.height += _X_LABELS
        self._write(plot.x_title, "note centred", _TEXT_SIZE)
        # Guides of one name, such as drifts, look alike and need one entry.
        for trace in {(each.name, each.style): each for each in plot.legend}.values():
            self.keys.append((trace, _MARGIN + _LEGEND_KEY // 3, self.height + _TEXT_SIZE + 2))
            self._write(trace.name, "plain", _TEXT_SIZE, _MARGIN + _LEGEND_KEY)

    def _write(self, text: str, style: str, size: int, left: int = _MARGIN) -> None:
        has_wide = any(unicodedata.east_asian_width(each) in ("W", "F") for each in text)
        character = size * (_WIDE_CHARACTER if has_wide else _CHARACTER)
        room = int((_WIDTH - _MARGIN - left) / character)
        x = self.box.x + self.box.width // 2 if "centred" in style else left
        for line in textwrap.wrap(text, room, break_on_hyphens=False):
            self.height += round(size * _LINE_HEIGHT)
            self.lines.append(TextLine(line, style, size, x, self.height))
