from PIL import ImageQt
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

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


def open_dialog(qtbot, window, kind):
    qtbot.waitUntil(lambda: any(each.isVisible() for each in window.findChildren(kind)))
    (dialog,) = (each for each in window.findChildren(kind) if each.isVisible())
    return dialog


def answer(qtbot, window, choice):
    """Press a button of the question that the window asks, and give the question."""
    box = open_dialog(qtbot, window, QMessageBox)
    question = box.text()
    next(each for each in box.buttons() if each.text().replace("&", "") == choice).click()
    return question


def choose(qtbot, window, path):
    chooser = open_dialog(qtbot, window, QFileDialog)
    chooser.findChild(QLineEdit).setText(str(path))
    chooser.accept()


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(300, 200), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
        QApplication.sendEvent(window, event)
        assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction


def names(window):
    return [item.name for item in window.document.snapshot()[0]]
