from gns_studio.io.sessions.items import Character
from tests.domains.test_python_prior import EXAMPLE
from tests.gui.support import draw, drop, names
from tests.support import CROSS, TEE, png


def test_priors_are_compared_stepped_through_and_branched(window, settle, tmp_path, monkeypatch):
    monkeypatch.setattr("gns_studio.gui.imagine.tab._FEW", 2)
    tab = window.imagine_tab
    tab.pages.setCurrentWidget(tab.compared)
    window.tabs.setCurrentWidget(tab)
    settle(window)
    assert not window.files.unsaved
    (tmp_path / "mine.py").write_text(EXAMPLE)
    tab.prior.use(tmp_path / "mine.py")
    settle(window)
    assert [each.text() for each in tab.compared.headings] == ["GNS", "H-LSTM", "Baseline", "BPL-style", "mine.py"]
    first = [story.trace for story in tab.compared.stories]
    tab.make_again()
    settle(window)
    assert len(tab.compared.stories) == 10 and not any(story.trace in first for story in tab.compared.stories)
    tab.compared.grid.setCurrentRow(6)
    item = window.document.get(window.document.current)
    assert item.prior == "h-lstm" and tab.steps.story.trace is item.traces[1] and tab.title.text() == "H-LSTM 2"
    assert "history" in tab.steps.mind.program.lines[1][1] and window.foreign.isHidden()
    tab.more.trigger()
    settle(window)
    item = window.document.get(window.document.current)
    assert (item.prior, item.provenance.seed, tab.compared.grid.currentRow()) == ("h-lstm", tab.seed.value(), 1)
    window.document.remove([window.document.current])
    assert len(tab.compared.stories) == 8
    window.document.undo()
    tab.compared.grid.setCurrentRow(4)
    tab.branch.trigger()
    settle(window)
    assert tab.futures.item.prior == "mine.py" and not tab.prior.isEnabled()


def test_examples_are_drawn_dropped_and_removed(qtbot, window, settle, tmp_path, monkeypatch):
    monkeypatch.setattr("gns_studio.gui.imagine.tab._FEW", 3)
    tab, examples = window.imagine_tab, window.imagine_tab.examples
    tab.show_alphabet()
    window.tabs.setCurrentWidget(tab)
    settle(window)
    assert examples.offered and tab.alphabet.stories and not window.files.unsaved
    draw(qtbot, examples.canvas, TEE, scale=1)
    examples.add.trigger()
    for name, paths in (("cross", CROSS), ("blank", [])):
        (tmp_path / f"{name}.png").write_bytes(png(paths))
    drop(window, tmp_path)
    settle(window)
    assert tab.isVisible() and len(tab.alphabet.item.like) == 2 and {"Example 1", "cross"} <= set(names(window))
    examples.grid.setCurrentRow(0)
    examples.remove.trigger()
    settle(window)
    assert len(tab.alphabet.item.like) == 1
    window.document.undo()
    assert len(examples.like) == 2
    examples.take([Character("more", picture=png(TEE))] * 11, keep=False)
    settle(window)
    assert len(tab.alphabet.item.like) == 10 and not window.notice.isHidden()
