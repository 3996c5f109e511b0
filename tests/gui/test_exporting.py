import csv
import json

import numpy as np
from PIL import ImageQt
from PySide6.QtGui import QGuiApplication

from gns_studio.figures.products import Product
from tests.gui.support import answer, choose
from tests.support import stroke_pixels


def test_exports_follow_what_is_in_view(qtbot, without_model, settle, saved, items, tmp_path):
    window = without_model(saved)
    exporting, cards = window.exporting, window.parse_tab.cards

    def export(product, name):
        exporting.commands[product].trigger()
        choose(qtbot, window, tmp_path / name)
        settle(window)
        return tmp_path / name

    def first_stroke(name):
        return json.loads(export(Product.STROKES, name).read_text())["strokes"][0]

    cards.parses[2].click()
    np.testing.assert_allclose(
        first_stroke("third.jsonl"), items[0].parsed.result.parses[2].strokes[0].curve, atol=0.01
    )
    window.side.items.setCurrentRow(1)
    settle(window)
    np.testing.assert_allclose(first_stroke("pinned.jsonl"), items[1].pinned.program.strokes[0].curve, atol=0.01)
    with export(Product.TABLE, "table.csv").open(encoding="utf-8-sig") as table:
        assert [row["name"] for row in csv.DictReader(table)] == ["Tee", "Cross", "Blank"]

    exporting.menu.aboutToShow.emit()
    assert exporting.commands[Product.PARSE].isEnabled() and not exporting.commands[Product.TRACES].isEnabled()
    export(Product.STROKES, "table.csv/inside.jsonl")
    assert "inside.jsonl" in answer(qtbot, window, "OK")


def test_the_figure_in_view_is_copied(without_model, settle, saved):
    window, clipboard = without_model(saved), QGuiApplication.clipboard()
    for row in (0, 3):
        clipboard.clear()
        window.side.items.setCurrentRow(row)
        window.exporting.copy.trigger()
        settle(window)
        assert stroke_pixels(ImageQt.fromqimage(clipboard.image()), 0).any()
