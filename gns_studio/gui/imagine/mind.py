"""What the prior has in mind at one choice: the line of its program, its odds, its memory and its attention."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontDatabase, QImage, QPainter, QPalette
from PySide6.QtWidgets import QGridLayout, QWidget

from gns_studio.core.geometry import Points
from gns_studio.gui.imagine.surprises import SURPRISE_TIP
from gns_studio.gui.painting import DENSITY, blend, on_screen, paint_line, tinted
from gns_studio.gui.sheet import Sheet
from gns_studio.gui.widgets import column, label, row, value_row
from gns_studio.plot.choices import FACTS, facts, headline, program
from gns_studio.plot.picture import View
from gns_studio.plot.story import Story
from gns_studio.plot.words import NO_VALUE

# In the order of `FACTS`.
_TIPS = (
    "Of this value under the prior at temperature 1, in nats. For a point it is a density per px²",
    "Of the log probabilities up to here. At the last choice it is the character's log prior",
    SURPRISE_TIP,
    "The chance that the stroke ends here: as the prior learned it, and in brackets at the temperature of the draw",
    "The chance that the character on the canvas is finished. The temperature does not change it",
)


class MindPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.program = _ProgramText()
        self.headline = label(tip="This choice, and its value in pixels of the model's frame", bold=True)
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        self.facts = {name: value_row(grid, name, tip)[0] for name, tip in zip(FACTS, _TIPS, strict=True)}
        self.memory = _Map("Canvas memory", "All that the networks know of earlier strokes: 28 by 28 cells")
        self.attention = _Map("Attention", "Where the stroke network looks on the canvas as it makes this choice")
        maps = (
            column(label(each.accessibleName(), each.toolTip()), (each, 1), spacing=2)
            for each in (self.memory, self.attention)
        )
        self.setLayout(column(self.program, self.headline, grid, (row(*maps), 100), 1, spacing=5))
        self.setFixedWidth(self.program.minimumWidth())
        for each in (self.memory, self.attention):
            each.setMaximumHeight(self.program.minimumWidth() // 2 - 3)

    def clear(self) -> None:
        self.headline.setText(NO_VALUE)
        self.program.light("")
        for cell in self.facts.values():
            cell.setText(NO_VALUE)
        self.memory.show_message("")
        self.attention.show_message("")

    def show_step(self, story: Story, step: int) -> None:
        choice = story.trace.choices[step]
        self.program.light(choice.name, story)
        self.headline.setText(headline(story, step))
        for cell, text in zip(self.facts.values(), facts(story, step), strict=True):
            cell.setText(text)
        if choice.canvas is None:
            self.memory.show_message("This prior has no canvas")
        elif not choice.canvas.any():
            self.memory.show_message("Blank until the first stroke ends")
        else:
            self.memory.show_map(tinted(choice.canvas, blend(self.palette(), 0.9)))
        if choice.attention is None:
            attends = any(each.attention is not None for each in story.trace.choices)
            words = "Only a stroke's shape is drawn with attention" if attends else "This prior has no attention"
            self.attention.show_message(words)
        else:
            weights = tinted(0.85 * choice.attention / choice.attention.max(), DENSITY)
            self.attention.show_map(weights, View.of(story.frame).scaled(story.so_far(step)))


class _ProgramText(Sheet):
    def __init__(self) -> None:
        super().__init__("The prior's program")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.setToolTip(
            "C is the canvas, h any other memory, y a start and x its offsets. The lit line makes this choice."
        )
        self.light("")
        self._line = self.fontMetrics().height() + 1
        self.setMinimumWidth(max(self.fontMetrics().horizontalAdvance(text) for _, text in self.lines) + 28)
        self.setFixedHeight(len(self.lines) * self._line + 16)

    def light(self, name: str, story: Story | None = None) -> None:
        self.lit, self.lines = name, program(story)
        self.show_message(None)

    def paint(self, painter: QPainter) -> None:
        palette = self.palette()
        for index, (name, text) in enumerate(self.lines):
            line = QRectF(6, 8 + index * self._line, self.width() - 12, self._line)
            painter.setPen(blend(palette, 1.0 if name else 0.6))
            if name and name == self.lit:
                painter.fillRect(line, palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.Highlight))
                painter.setPen(palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.HighlightedText))
            painter.drawText(line.adjusted(6, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)


class _Map(Sheet):
    """Cells over the model's frame, as coarse as the network sees them."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__(name, smallest=60)
        self.setToolTip(tip)

    def show_map(self, image: QImage, lines: tuple[Points, ...] = ()) -> None:
        self._image, self._lines = image, lines
        self.show_message(None)

    def paint(self, painter: QPainter) -> None:
        square = self.square.adjusted(5, 5, -5, -5)
        painter.setClipRect(square)
        painter.drawImage(square, self._image)
        for line in self._lines:
            paint_line(painter, on_screen(line, square), blend(self.palette(), 0.8), 1.6)
