import io

import numpy as np
from PIL import Image, ImageOps
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QLineEdit

from gns_studio.domains.characters import download
from gns_studio.gui.parse.picture_pane import SplitDialog
from gns_studio.gui.session import intake
from tests.gui.support import LEFT, drag, drop, names, open_dialog, pixels
from tests.support import BAR, CROSS, TEE, page_of, png, stroke_text


def column(table, heading):
    rows = table.rows
    index = [rows.headerData(n, Qt.Orientation.Horizontal) for n in range(rows.columnCount())].index(heading)
    return index, [rows.index(row, index).data() for row in range(rows.rowCount())]


def on_screen(editor, *points):
    return editor.to_screen(np.array(points, dtype=float))


def test_a_dropped_folder_fills_a_table_whose_rows_open_and_pin(qtbot, window, settle, tmp_path):
    for name, data in {"c10.png": png(BAR), "c2.txt": stroke_text(TEE).encode(), "<b>cut.png": png(TEE)[:70]}.items():
        (tmp_path / name).write_bytes(data)
    drop(window, tmp_path)
    settle(window)
    tab, table = window.parse_tab, window.parse_tab.table
    assert table.isVisible() and column(table, "Name")[1] == ["<b>cut", "c2", "c10"]
    assert "truncated" in column(table, "Error")[1][0] and "<b>cut.png" in tab.replay.accessibleDescription()
    table.sortByColumn(column(table, "Parts")[0], Qt.SortOrder.AscendingOrder)
    assert column(table, "Parts")[1] == ["1", "2", ""]
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.rows.index(1, 0)).center())
    settle(window)
    assert tab.character.name == "c2" and pixels(tab.cards.drawn, 1).any() and pixels(tab.cards.cards[0], 1).any()

    tab.views.setCurrentWidget(tab.edit)
    tab.edit.split.trigger()
    tab.pin.trigger()
    settle(window)
    assert column(table, "Parts")[1][1] == "3" and pixels(tab.cards.pinned, 2).any()
    tab.chains.settings.steps.setValue(5)
    tab.views.setCurrentWidget(tab.chains)
    settle(window)
    assert len(tab.chains.player.run.state(0, 0)) == 3
    tab.views.setCurrentWidget(table)
    tab.pin.trigger()
    assert column(table, "Parts")[1][1] == "2" and not tab.cards.pinned.isVisible()


def test_the_table_scrolls_to_characters_that_are_added(without_model, settle, items):
    window = without_model()
    table = window.parse_tab.table
    window.parse_tab.views.setCurrentWidget(table)
    for _ in range(2):
        window.document.add("Add", [items[2]] * 60)
    settle(window)
    assert table.currentIndex().row() == 60 and table.viewport().rect().contains(table.visualRect(table.currentIndex()))


def test_a_pasted_image_can_be_cropped_and_inverted(qtbot, window, settle):
    light = ImageOps.invert(Image.open(io.BytesIO(png(TEE))).convert("L")).resize((420, 420), Image.Resampling.BILINEAR)
    QGuiApplication.clipboard().setImage(QImage(light.tobytes(), 420, 420, QImage.Format.Format_Grayscale8).copy())
    window.intake.paste.trigger()
    settle(window)
    tab, pane = window.parse_tab, window.parse_tab.source.picture
    assert pane.isVisible() and pane.invert.isChecked() and len(tab.character.program.strokes) == 2
    assert pixels(pane.editor, 1).any()
    drag(qtbot, pane.editor, on_screen(pane.editor, (150, 170), (200, 250), (270, 400)))
    settle(window)
    assert len(tab.character.program.strokes) == 1
    np.testing.assert_allclose(tab.character.adjustment.crop, (150, 170, 270, 400), atol=2)
    cropped = tab.character.adjustment
    pane.threshold.setValue(30)
    pane.invert.trigger()
    assert tab.character.waiting and (tab.character.adjustment.threshold, tab.character.adjustment.invert) == (
        0.3,
        False,
    )
    pane.reset.trigger()
    assert tab.character.adjustment == cropped
    for _ in range(4):
        window.side.undo.trigger()
    assert tab.character.adjustment.crop is None and len(tab.character.program.strokes) == 2


def test_a_page_is_offered_as_boxes_that_can_be_changed_and_named(qtbot, window, settle, tmp_path):
    page_of([TEE, CROSS, TEE]).save(tmp_path / "page.png")
    drop(window, tmp_path / "page.png")
    dialog = open_dialog(qtbot, window, SplitDialog)
    assert len(dialog.editor.boxes) == 3 and window.parse_tab.character.parsed is None
    left, top, right, bottom = dialog.editor.boxes[2]
    dialog.names.setCurrentCell(2, 0)
    dialog.remove.trigger()
    drag(qtbot, dialog.editor, on_screen(dialog.editor, (left, (top + bottom) / 2), (right, bottom)))
    dialog.names.setCurrentCell(1, 0)
    dialog.names.editItem(dialog.names.currentItem())
    qtbot.keyClicks(typed := dialog.names.findChild(QLineEdit), "plus")
    qtbot.keyClick(typed, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: dialog.names.item(1, 0).text() == "plus")
    assert dialog.editor.selected == 2
    dialog.confirm.click()
    settle(window)
    assert names(window) == ["page 1", "plus", "page 3"]
    assert column(window.parse_tab.table, "Parts")[1] == ["2", "2", "1"]
    window.side.undo.trigger()
    window.parse_tab.source.picture.split.trigger()
    dialog = open_dialog(qtbot, window, SplitDialog)
    dialog.join.trigger()
    dialog.confirm.click()
    settle(window)
    assert names(window) == ["page"] and len(window.parse_tab.character.program.strokes) == 6


def test_an_svg_of_several_characters_splits_or_crops_into_their_drawn_strokes(qtbot, window, settle, tmp_path):
    path = '<path fill="none" stroke="black" stroke-width="4" d="M40 40H160M100 40V170M280 40V170H370"/>'
    (tmp_path / "two.svg").write_text(f'<svg width="420" height="200">{path}</svg>')
    drop(window, tmp_path / "two.svg")
    open_dialog(qtbot, window, SplitDialog).confirm.click()
    settle(window)
    assert [len(each.drawing.paths) for each in window.document.items.values()] == [2, 1]
    assert column(window.parse_tab.table, "Parts")[1] == ["2", "1"]
    window.side.undo.trigger()
    settle(window)
    editor = window.parse_tab.source.picture.editor
    drag(qtbot, editor, on_screen(editor, (250, 20), (300, 100), (385, 190)))
    settle(window)
    (ell,) = window.parse_tab.character.drawing.paths
    assert ell.tolist() == [[280, 40], [280, 170], [370, 170]] and window.parse_tab.character.parsed


def test_what_holds_no_character_gets_a_sentence_and_too_much_is_cut_short(
    without_model, settle, tmp_path, monkeypatch
):
    window, clipboard = without_model(), QGuiApplication.clipboard()
    monkeypatch.setattr(intake, "MAX_CHARACTERS", 2)
    line = '{"strokes": [[[0, 0], [9, 9]]]}\n'
    for text, words, count in (("hello", "not an image", 1), (line * 3, "only the first 2", 2), (line, "", 3)):
        clipboard.setText(text)
        window.intake.paste.trigger()
        settle(window)
        assert words in window.notice.words.text() and window.notice.isVisible() == bool(words)
        assert len(names(window)) == count
    drop(window, tmp_path / "gone.png")
    settle(window)
    assert "gone.png: The file cannot be read" in window.notice.words.text() and len(names(window)) == 3


def test_the_browser_fetches_omniglot_and_a_click_parses_beside_the_drawers_strokes(
    qtbot, window, settle, omniglot, monkeypatch
):
    monkeypatch.setattr(download, "OFFICIAL_URL", omniglot.as_uri())
    monkeypatch.setattr(download, "ARCHIVES", {p.name: download.blob_hash(p.read_bytes()) for p in omniglot.iterdir()})
    tab, browser = window.parse_tab, window.parse_tab.browser
    tab.views.setCurrentWidget(browser)
    settle(window)
    assert "it is not in" in browser.offer.words.text()
    window.omniglot.download.trigger()
    qtbot.waitUntil(lambda: browser.alphabet.count() == 3)
    browser.alphabet.setCurrentText("Gamma (evaluation)")
    for _ in range(2):
        place = browser.drawers.visualItemRect(browser.drawers.item(1)).center()
        qtbot.mouseClick(browser.drawers.viewport(), LEFT, pos=place)
    settle(window)
    assert names(window) == ["Gamma 1, drawer 2"] and "program" in tab.shown.agreements.values()
    assert pixels(tab.cards.drawn, 1).any()
