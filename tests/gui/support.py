from PIL import ImageQt
from PySide6.QtCore import QPoint, Qt

from tests.support import stroke_pixels

LEFT = Qt.MouseButton.LeftButton


def drag(qtbot, widget, path):
    points = [QPoint(round(x), round(y)) for x, y in path]
    qtbot.mousePress(widget, LEFT, pos=points[0])
    for point in points[1:]:
        qtbot.mouseMove(widget, point)
    qtbot.mouseRelease(widget, LEFT, pos=points[-1])


def draw(qtbot, canvas, paths, scale=2, corner=(10, 10)):
    for path in paths:
        drag(qtbot, canvas, path * scale + corner)


def screenshot(widget):
    return ImageQt.fromqimage(widget.grab().toImage())


def pixels(widget, stroke):
    return stroke_pixels(screenshot(widget), stroke)
