import csv
import json
import re
from dataclasses import replace

import numpy as np
from PIL import ImageQt
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from gns_studio.io.sessions.storage import write_session
from gns_studio.plot.products import Product
from gns_studio.plot.scene import parse_title
from tests.gui.support import answer, choose, open_dialog
from tests.support import stroke_pixels


def test_a_grid_follows_the_tables_order_and_no_export_replaces_a_source(qtbot, without_model, settle, saved, tmp_path):
    window = without_model(saved)
    tab = window.parse_tab
    tab.views.setCurrentWidget(tab.table)
    tab.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    window.side.items.select(window.document.keys[:2])
    window.exporting.commands[Product.GRID].trigger()
    choose(qtbot, window, tmp_path / "grid.svg")
    settle(window)
    assert re.findall(">(Tee|Cross)<", (tmp_path / "grid.svg").read_text()) == ["Cross", "Tee"]

    (tmp_path / "cross.png").write_bytes(b"the source of the cross")
    window.side.items.select(window.document.keys[:1])
    window.exporting.commands[Product.PARSE].trigger()
    chooser = open_dialog(qtbot, window, QFileDialog)
    chooser.setOption(QFileDialog.Option.DontConfirmOverwrite)
    choose(qtbot, window, tmp_path / "cross.png")
    assert "one of the inputs" in answer(qtbot, window, "OK")
    assert (tmp_path / "cross.png").read_bytes() == b"the source of the cross"


def test_the_first_cards_stimulus_is_the_ink_even_if_it_is_not_the_best_parse(without_model, items, tmp_path):
    result = items[0].parsed.result
    result = replace(result, parts=result.parts[::-1])
    write_session(tmp_path / "tee.h5", [replace(items[0], parsed=replace(items[0].parsed, result=result), runs=())])
    window = without_model(tmp_path / "tee.h5")
    for card, is_ink in ((0, True), (1, False)):
        window.parse_tab.cards.cards[card].click()
        _, focus = window.exporting._subject(Product.STIMULI, window._in_view())
        assert (focus.parse is None) == is_ink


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

    cards.cards[2].click()
    third = first_stroke("third.jsonl")
    np.testing.assert_allclose(third, items[0].parsed.result.parts[2].strokes[0].curve, atol=0.01)
    window.side.items.setCurrentRow(1)
    settle(window)
    first_stroke_of_pin = first_stroke("pinned.jsonl")
    np.testing.assert_allclose(first_stroke_of_pin, items[1].pinned.program.strokes[0].curve, atol=0.01)
    cards.cards[0].click()
    shows = parse_title(items[1].parsed.result, items[1].parsed.result.parts[0].orders[0])
    assert shows in export(Product.STIMULI, "chosen.png").read_bytes().decode(errors="ignore")
    window.side.items.setCurrentRow(0, QItemSelectionModel.SelectionFlag.NoUpdate)
    settle(window)
    cards.cards[2].click()
    assert first_stroke("selected.jsonl") == first_stroke_of_pin
    window.side.items.clearSelection()
    assert first_stroke("in front.jsonl") == third
    with export(Product.TABLE, "table.csv").open(encoding="utf-8-sig") as table:
        assert [row["name"] for row in csv.DictReader(table)] == ["Tee", "Cross", "Blank"]

    window.side.items.setCurrentRow(1)
    (tmp_path / "many-Tee.png").write_text("mine")
    window.side.items.selectAll()
    for choice in ("Cancel", "Replace"):
        export(Product.STIMULI, "many.png")
        assert "many-Tee.png" in answer(qtbot, window, choice)
        settle(window)
        assert ((tmp_path / "many-Tee.png").read_bytes() == b"mine") == (choice == "Cancel")
    window.side.items.clearSelection()

    exporting.menu.aboutToShow.emit()
    assert exporting.commands[Product.PARSE].isEnabled() and not exporting.commands[Product.TRACES].isEnabled()
    export(Product.STROKES, "table.csv/inside.jsonl")
    assert "inside.jsonl" in answer(qtbot, window, "OK")


def test_an_edit_is_exported_only_if_it_is_pinned(qtbot, without_model, settle, saved, tmp_path):
    window = without_model(saved)
    tab, strokes = window.parse_tab, window.exporting.commands[Product.STROKES]
    window.side.items.setCurrentRow(1)
    settle(window)
    tab.cards.cards[0].click()
    tab.views.setCurrentWidget(tab.edit)
    strokes.trigger()
    choose(qtbot, window, tmp_path / "edit.jsonl")
    settle(window)
    assert json.loads((tmp_path / "edit.jsonl").read_text())["shows"] == "Pinned"
    tab.edit.reverse.trigger()
    for command in (strokes, window.exporting.copy):
        command.trigger()
        assert "not pinned" in answer(qtbot, window, "OK")


def test_quitting_asks_before_it_cuts_an_export_short(qtbot, without_model, settle, saved, tmp_path):
    window = without_model(saved)
    window.exporting.commands[Product.STROKES].trigger()
    choose(qtbot, window, tmp_path / "a.jsonl")
    window.close()
    assert "a.jsonl is still being exported" in answer(qtbot, window, "Wait")
    settle(window)
    assert (tmp_path / "a.jsonl").exists() and window.close()


def test_the_figure_in_view_is_copied(without_model, settle, saved):
    window, clipboard = without_model(saved), QGuiApplication.clipboard()
    for row in (0, 3):
        clipboard.clear()
        window.side.items.setCurrentRow(row)
        window.exporting.copy.trigger()
        settle(window)
        assert stroke_pixels(ImageQt.fromqimage(clipboard.image()), 0).any()
