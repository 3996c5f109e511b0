import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gns_studio.gui.canvas import Canvas

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton


@pytest.fixture
def canvas(qtbot):
    canvas = Canvas()
    qtbot.addWidget(canvas)
    canvas.resize(420, 420)
    canvas.show()
    qtbot.waitExposed(canvas)
    canvas.strokes, canvas.pressures = [], []
    canvas.pen_up.connect(lambda stroke: canvas.strokes.append((stroke.paths[0] + 0.5) * 4))
    canvas.pen_up.connect(lambda stroke: canvas.pressures.extend(stroke.pressures))
    return canvas


def test_only_the_left_button_draws_and_the_pen_stays_on_the_sheet(qtbot, canvas):
    qtbot.mouseClick(canvas, RIGHT, pos=QPoint(9, 9))
    qtbot.mousePress(canvas, LEFT, pos=QPoint(40, 80))
    qtbot.mouseClick(canvas, RIGHT, pos=QPoint(40, 80))
    qtbot.mouseRelease(canvas, LEFT, pos=QPoint(900, 100))
    np.testing.assert_allclose(canvas.strokes, [[[40, 80], [420, 100]]])
    assert not canvas.pressures


def test_a_double_click_leaves_two_dots(canvas):
    QTest.mouseDClick(canvas.windowHandle(), LEFT, pos=QPoint(40, 80))
    np.testing.assert_allclose(canvas.strokes, [[[40, 80]], [[40, 80]]])


def test_a_pen_draws_between_pixels_with_its_pressure_and_its_events_are_taken(canvas):
    kinds = [(QEvent.Type.TabletPress, LEFT, LEFT), (QEvent.Type.TabletMove, NONE, LEFT)]
    kinds += [(QEvent.Type.TabletRelease, LEFT, NONE), (QEvent.Type.TabletMove, NONE, NONE)]
    for index, (kind, button, held) in enumerate(kinds):
        point, device = QPointF(40.25 + index, 80.5), QPointingDevice.primaryPointingDevice()
        keys, pressure = Qt.KeyboardModifier.NoModifier, 0.75 - index / 4
        event = QTabletEvent(kind, device, point, point, pressure, 0, 0, 0, 0, 0, keys, button, held)
        QApplication.sendEvent(canvas, event)
        assert event.isAccepted()
    np.testing.assert_allclose(canvas.strokes, [[[40.25, 80.5], [41.25, 80.5], [42.25, 80.5]]])
    np.testing.assert_allclose(canvas.pressures, [[0.75, 0.5, 0.25]])


def test_one_finger_draws_and_a_second_leaves_no_ink(canvas):
    screen = QTest.createTouchDevice()

    def touch():
        return QTest.touchEvent(canvas, screen, False)

    touch().press(0, QPoint(40, 80), canvas).commit()
    touch().move(0, QPoint(60, 80), canvas).press(1, QPoint(300, 300), canvas).commit()
    touch().release(0, QPoint(60, 99), canvas).move(1, QPoint(310, 300), canvas).commit()
    touch().release(1, QPoint(320, 300), canvas).commit()
    np.testing.assert_allclose(canvas.strokes, [[[40, 80], [60, 80], [60, 99]]])


def test_on_a_macs_trackpad_scrolling_leaves_no_ink_and_a_click_and_drag_draws(canvas):
    pad = QTest.createTouchDevice(QInputDevice.DeviceType.TouchPad)
    window, begun = canvas.windowHandle(), []
    canvas.pen_down.connect(lambda: begun.append(True))

    def touch():
        return QTest.touchEvent(canvas, pad, False)

    touch().press(0, QPoint(40, 80), canvas).press(1, QPoint(70, 80), canvas).commit()
    touch().move(0, QPoint(40, 180), canvas).move(1, QPoint(70, 180), canvas).commit()
    assert not begun
    QTest.mousePress(window, LEFT, pos=QPoint(200, 200))
    touch().release(0, QPoint(40, 190), canvas).release(1, QPoint(70, 190), canvas).commit()
    QTest.mouseRelease(window, LEFT, pos=QPoint(300, 200))
    np.testing.assert_allclose(canvas.strokes, [[[200, 200], [300, 200]]])


def test_ink_beside_the_page_stays_in_view_when_the_window_narrows(canvas):
    canvas.show_ink([np.array([[-53.0, 50.0]])])
    assert canvas.page.left() + (-53 + 0.5) * canvas.page.width() / 105 >= -1e-9
