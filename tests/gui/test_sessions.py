import threading
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from gns_studio.api import sessions
from gns_studio.io.sessions.storage import read_session, write_session
from gns_studio.paths import recovery_folder
from tests.gui.support import answer, choose, draw, names, open_dialog, pixels
from tests.sessions import assert_same
from tests.support import TEE


def annotate(qtbot, window, text):
    window.side.notes.selectAll()
    qtbot.keyClicks(window.side.notes, text)


def test_what_was_made_in_a_window_shows_in_one_that_has_no_model(qtbot, window, without_model, settle, tmp_path):
    tab, imagine = window.parse_tab, window.imagine_tab
    assert not window.isWindowModified()
    draw(qtbot, tab.source.canvas, TEE)
    tab.chains.settings.steps.setValue(30)
    tab.views.setCurrentWidget(tab.chains)
    settle(window)
    window.tabs.setCurrentWidget(imagine)
    imagine.more.trigger()
    settle(window)
    assert window.isWindowModified() and names(window) == ["Drawing 1", "Concepts, seed 1"]
    window.files.save.trigger()
    choose(qtbot, window, tmp_path / "Trial 1.2")
    settle(window)
    assert not window.isWindowModified() and window.windowTitle().startswith("Trial 1.2.h5")

    other = without_model(tmp_path / "Trial 1.2.h5")
    assert_same(other.document.snapshot(), window.document.snapshot())
    assert other.imagine_tab.isVisible() and other.imagine_tab.seed.value() == 1
    other.transport.commands["end"].trigger()
    assert pixels(other.imagine_tab.steps.stage, 0).any() and pixels(other.imagine_tab.concepts.grid, 0).any()
    other.side.items.setCurrentRow(0)
    settle(other)
    assert (
        other.parse_tab.cards.cards[0].text() == tab.cards.cards[0].text() and other.parse_tab.character.drawing.times
    )
    chains = other.parse_tab.chains
    other.parse_tab.views.setCurrentWidget(chains)
    settle(other)
    for view in (chains, tab.chains):
        view.playhead.seek(17)
    assert chains.player.panel.why.text() == tab.chains.player.panel.why.text() != ""
    assert chains.figures.text() == tab.chains.figures.text() and not other.isWindowModified()


def test_renaming_annotating_and_deleting_can_be_undone(qtbot, without_model, saved, items):
    window = without_model(saved)
    side = window.side
    side.rename.trigger()
    qtbot.keyClicks(side.name, "<b>New & old")
    annotate(qtbot, window, "Odd")
    assert (window.parse_tab.character.name, window.parse_tab.character.notes) == ("<b>New & old", "Odd")
    side.items.selectAll()
    side.delete.trigger()
    assert not names(window) and window.parse_tab.shown is None and not side.name.isEnabled()
    for _ in range(3):
        side.undo.trigger()
    assert_same(window.document.snapshot()[0], items)
    assert not side.undo.isEnabled() and (side.name.text(), side.notes.toPlainText()) == (items[0].name, items[0].notes)
    assert [side.items.item(row).text() for row in range(side.items.count())] == names(window)


def test_nothing_is_discarded_without_a_question(qtbot, without_model, settle, saved):
    window = without_model(saved)
    annotate(qtbot, window, "Kept")
    for leave in (window.close, window.files.new.trigger, lambda: window.intake.take([saved])):
        leave()
        assert "Save the changes to saved.h5?" in answer(qtbot, window, "Cancel")
        assert window.isVisible() and window.side.notes.toPlainText() == "Kept"
    window.files.new.trigger()
    answer(qtbot, window, "Save")
    settle(window)
    assert not names(window) and not window.isWindowModified()
    window.files.recent.aboutToShow.emit()
    window.files.recent.actions()[0].trigger()
    settle(window)
    assert window.side.notes.toPlainText() == "Kept"
    annotate(qtbot, window, "Dropped")
    window.autosaving.save()
    window.close()
    answer(qtbot, window, "Discard")
    qtbot.waitUntil(lambda: not window.isVisible())
    assert read_session(saved).items[0].notes == "Kept" and not list(recovery_folder().iterdir())


def test_typing_that_runs_into_a_question_destroys_nothing(qtbot, without_model, saved, items):
    window = without_model(saved)
    annotate(qtbot, window, "Kept")
    write_session(saved, items[:1])
    for command, letter in ((window.files.new, "d"), (window.files.save, "r")):
        command.trigger()
        box = open_dialog(qtbot, window, QMessageBox)
        qtbot.keyClicks(box, letter)
        assert not any(each.isDown() for each in box.buttons())
        answer(qtbot, window, "Cancel")


def test_a_file_that_changed_on_disk_is_replaced_only_when_told(qtbot, without_model, settle, saved, items):
    window = without_model(saved)
    write_session(saved, items[:1])
    for choice, count in (("Cancel", 1), ("Replace", len(items))):
        window.files.save.trigger()
        assert "changed by another program" in answer(qtbot, window, choice)
        settle(window)
        assert len(read_session(saved).items) == count


def test_a_failed_save_or_a_bad_file_leaves_the_work_in_the_window(qtbot, without_model, settle, items, tmp_path):
    (tmp_path / "gone").mkdir()
    write_session(path := tmp_path / "gone" / "a.h5", items)
    window = without_model(path)
    annotate(qtbot, window, "Kept")
    path.parent.rename(tmp_path / "moved")
    path.parent.touch()
    window.close()
    answer(qtbot, window, "Save")
    assert "could not be saved" in answer(qtbot, window, "Cancel")
    (tmp_path / "bad.h5").write_text("text")
    window.intake.take([tmp_path / "bad.h5"])
    assert "not a GNS Studio session" in answer(qtbot, window, "OK")
    assert window.isVisible() and window.isWindowModified() and window.side.notes.toPlainText() == "Kept"


def test_the_window_works_during_a_save_and_what_it_changes_stays_unsaved(
    qtbot, without_model, settle, saved, monkeypatch
):
    window, disk = without_model(saved), threading.Event()
    monkeypatch.setattr(sessions, "write_session", lambda *arguments: disk.wait(60) and write_session(*arguments))
    annotate(qtbot, window, "Before")
    window.files.save.trigger()
    annotate(qtbot, window, "After")
    disk.set()
    settle(window)
    assert read_session(saved).items[0].notes == "Before" and window.isWindowModified()


def test_commands_that_wait_for_the_disk_all_get_their_turn(qtbot, without_model, saved):
    window, disk = without_model(saved), threading.Event()
    annotate(qtbot, window, "Kept")
    window.files.writer.run(lambda: disk.wait(60))
    for command in (window.files.save.trigger, window.files.save.trigger, window.close):
        command()
    disk.set()
    qtbot.waitUntil(lambda: not window.isVisible())
    assert read_session(saved).items[0].notes == "Kept"


@pytest.mark.parametrize("choice", ["Recover", "Discard", "Later"])
def test_unsaved_work_is_offered_back(qtbot, without_model, settle, saved, choice):
    first, second = without_model(saved), without_model()
    annotate(qtbot, first, "Unsaved")
    first.autosaving.save()
    settle(first)
    assert not second.autosaving.offer()
    first.shut_down()
    assert second.autosaving.offer() and "changes to saved.h5" in answer(qtbot, second, choice)
    settle(second)
    assert bool(list(recovery_folder().glob("*.h5"))) == (choice != "Discard")
    assert second.isWindowModified() == (choice == "Recover")
    if choice == "Recover":
        second.files.save.trigger()
        settle(second)
        assert read_session(saved).items[0].notes == "Unsaved" and not list(recovery_folder().iterdir())


def test_a_recovery_that_is_cancelled_is_offered_again(qtbot, without_model, settle, saved):
    first, second = without_model(saved), without_model(saved)
    annotate(qtbot, first, "Unsaved")
    annotate(qtbot, second, "Also unsaved")
    first.shut_down()
    assert second.autosaving.offer()
    answer(qtbot, second, "Recover")
    assert "Save the changes" in answer(qtbot, second, "Cancel")
    assert second.autosaving.offer() and "changes to saved.h5" in answer(qtbot, second, "Later")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")], ids=["deleted", "truncated"])
def test_quitting_asks_if_the_window_holds_the_only_good_copy(qtbot, without_model, settle, saved, items, damage):
    window = without_model(saved)
    damage(saved)
    assert not window.close() and "by another program" in answer(qtbot, window, "Save")
    if saved.exists() and not saved.stat().st_size:
        answer(qtbot, window, "Replace")
    qtbot.waitUntil(window.isHidden)
    assert_same(read_session(saved).items, items)


def test_an_autosave_that_fails_says_so(qtbot, without_model, settle, saved):
    window = without_model(saved)
    recovery_folder().parent.mkdir(parents=True)
    recovery_folder().touch()
    annotate(qtbot, window, "Unsaved")
    window.autosaving.save()
    settle(window)
    assert "Autosave is failing" in window.notice.words.text()


def test_results_from_other_weights_show_and_say_so(window, settle, items, tmp_path):
    tee = items[0]
    theirs = replace(tee.parsed.provenance, weights="abcdef" * 10)
    run = replace(tee.runs[0], provenance=theirs)
    write_session(tmp_path / "a.h5", [replace(tee, parsed=replace(tee.parsed, provenance=theirs), runs=(run,))])
    window.intake.take([tmp_path / "a.h5"])
    settle(window)
    tab = window.parse_tab
    assert window.foreign.isVisible() and "abcdef" in window.foreign.words.text()
    assert pixels(tab.cards.cards[0], 0).any() and window.foreign.words.textFormat() == Qt.TextFormat.PlainText
    tab.views.setCurrentWidget(tab.chains)
    settle(window)
    tab.chains.extend.trigger()
    settle(window)
    assert "other weights" in tab.chains.verdict.text() and tab.chains.player.run.length == run.run.length
    tab.views.setCurrentIndex(0)
    window.again.trigger()
    settle(window)
    assert not window.foreign.isVisible() and names(window) == ["Tee", "Tee"] and tab.character.parsed
