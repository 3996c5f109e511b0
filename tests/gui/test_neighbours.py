from dataclasses import replace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from gns_studio.core.spline import as_type
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.gui.engine import Engine, Job, Lane
from gns_studio.gui.imagine.neighbours import Neighbours
from gns_studio.gui.omniglot import OmniglotSource
from tests.gui.support import choose


@pytest.fixture
def engine(qtbot, model):
    def load(bench):
        bench.loaded = replace(model, history={"validation_alphabets": ["Beta"]})
        yield None

    engine, timer = Engine(), QTimer(interval=5)
    timer.timeout.connect(engine.deliver)
    timer.start()
    engine.submit(Lane.LOAD, Job(load, print, lambda *_: None))
    qtbot.waitUntil(lambda: not engine.busy)
    yield engine
    timer.stop()
    engine.close()


def test_it_waits_to_be_seen_asks_for_omniglot_and_then_finds_a_copy(qtbot, engine, omniglot):
    home = QWidget()
    source = OmniglotSource(home)
    widget, data = Neighbours(engine, source), Omniglot(omniglot, "background")
    qtbot.addWidget(home)
    qtbot.addWidget(widget)
    widget.show_concept(as_type(data.drawing(Item("Alpha", 2, 1))))
    assert not engine.busy
    widget.show()
    qtbot.waitUntil(widget.offer.isVisible)
    source.choose.trigger()
    choose(qtbot, home, omniglot)
    qtbot.waitUntil(widget.strip.isVisible)
    assert widget.strip.item(0).text() == "Alpha 2, drawer 1: distance 0.00"
    assert widget.verdict.text().startswith("Unusually close") and not widget.grab().isNull()
    assert widget.strip.accessibleName() == "Nearest training drawings"

    widget.show_concept(as_type(data.drawing(Item("Beta", 1, 1))))
    assert widget.strip.count() == 0
    widget.hide()
    assert not engine.busy
    widget.show()
    qtbot.waitUntil(lambda: widget.shown is not None)
    assert widget.shown.names[0] == "Alpha 1" and {item.alphabet for item in widget.shown.items} == {"Alpha"}
    widget.show_concept(None)
    assert not widget.strip.isVisible()
