"""The menu bar. The commands belong to the parts that carry them out."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gns_studio.gui import guide
from gns_studio.gui.banner import Banner
from gns_studio.gui.widgets import Tabs, action, button
from gns_studio.gui.workspace import Workspace


def add_menus(window: Workspace) -> None:
    for make in (_file, _edit, _view, _parse, _imagine, _classify, _lab, _help):
        window.menuBar().addMenu(make(window))
    for menu in window.findChildren(QMenu):
        menu.setToolTipsVisible(True)


def _menu(window: Workspace, title: str, *groups: Iterable[QAction | QMenu]) -> QMenu:
    menu = QMenu(title, window.menuBar())
    for group in groups:
        menu.addSeparator()
        menu.addActions([each.menuAction() if isinstance(each, QMenu) else each for each in group])
    return menu


def _bring(commands: Sequence[QAction], *path: tuple[Tabs, QWidget]) -> None:
    """These bring their own view to the front, so that nothing changes out of sight."""
    for command in commands:
        for tabs, page in path:
            command.triggered.connect(partial(tabs.setCurrentWidget, page))


def _pages(window: Workspace, tab: QWidget, pages: Tabs) -> list[QAction]:
    made = [action(window, pages.tabText(n), partial(pages.setCurrentIndex, n)) for n in range(pages.count())]
    _bring(made, (window.tabs, tab))
    return made


def _file(window: Workspace) -> QMenu:
    files, intake, omniglot = window.files, window.intake, window.omniglot
    examples = _menu(window, "Open E&xample", window.parse_tab.source.examples)
    return _menu(
        window,
        "&File",
        [files.new, intake.open, intake.open_folder, files.recent, examples, window.autosaving.recover],
        [files.save, files.save_as, window.exporting.menu],
        [window.open_weights, _menu(window, "O&mniglot", [omniglot.download, omniglot.choose])],
        [action(window, "&Quit", window.close, "Ctrl+Q")],
    )


def _edit(window: Workspace) -> QMenu:
    side, parse = window.side, window.parse_tab
    _bring([parse.new], (window.tabs, parse))
    clipboard = [window.exporting.copy, window.intake.paste]
    for view in (side.items, parse.table):
        view.addActions([*side.commands, window.exporting.menu.menuAction()])
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    return _menu(window, "&Edit", [side.undo, side.redo], clipboard, [parse.new, *side.commands, window.again])


def _view(window: Workspace) -> QMenu:
    def dismiss() -> None:
        for banner in window.findChildren(Banner):
            banner.dismiss()

    def toggle_full_screen() -> None:
        window.showNormal() if window.isFullScreen() else window.showFullScreen()

    parse, imagine = window.parse_tab, window.imagine_tab
    views, pages = _pages(window, parse, parse.views), _pages(window, imagine, imagine.pages)
    others = [
        action(window, name, partial(window.tabs.setCurrentWidget, tab))
        for name, tab in (("&Classify", window.classify_tab), ("&Lab", window.lab_tab))
    ]
    for number, view in enumerate([*views, pages[0], *others], 1):
        view.setShortcut(f"Ctrl+{number}")
    return _menu(
        window,
        "&View",
        views,
        [_menu(window, "&Imagine", pages, _pages(window, imagine, imagine.beneath)), *others],
        [_menu(window, "&Playback", window.transport.commands.values()), imagine.order],
        [
            action(window, "&Dismiss Messages", dismiss, short="Dismiss"),
            action(window, "&Full Screen", toggle_full_screen, "Ctrl+Meta+F" if sys.platform == "darwin" else "F11"),
            action(window, "&Reset Layout", window.reset_layout),
        ],
    )


def _parse(window: Workspace) -> QMenu:
    parse, chains, picture = window.parse_tab, window.parse_tab.chains, window.parse_tab.source.picture
    front = (window.tabs, parse)
    _bring([parse.plain, parse.pin, parse.cards.open, parse.table.next, parse.table.previous, *picture.commands], front)
    _bring([parse.exemplars.more], (parse.views, parse.exemplars), front)
    _bring([chains.run, chains.extend], (parse.views, chains), front)
    return _menu(
        window,
        "&Parse",
        [parse.table.next, parse.table.previous],
        [parse.cards.open, parse.pin, parse.plain, parse.score, parse.exemplars.more, window.batch.pause],
        [
            _menu(window, "P&icture", picture.commands),
            _menu(window, "&Chains", chains.commands, chains.player.commands, [chains.settings.menu]),
            _menu(window, "&Edit Strokes", parse.edit.commands),
        ],
    )


def _imagine(window: Workspace) -> QMenu:
    imagine = window.imagine_tab
    examples = imagine.examples.commands
    _bring([imagine.more, imagine.branch, imagine.surprise, imagine.prior.open, *examples], (window.tabs, imagine))
    for command in examples:
        command.triggered.connect(imagine.show_alphabet)
    concepts = [imagine.more, imagine.branch, imagine.surprise, imagine.send, imagine.clear]
    return _menu(window, "&Imagine", concepts, [imagine.prior.open], [*examples, window.as_examples])


def _classify(window: Workspace) -> QMenu:
    classify, selected = window.classify_tab, [window.as_classes, window.as_queries]
    return _menu(window, "&Classify", classify.sources, selected, classify.query_commands, classify.class_commands)


def _lab(window: Workspace) -> QMenu:
    lab = window.lab_tab
    shows = {page: action(window, title, partial(lab.show_page, page)) for page, title in lab.titles.items()}
    _bring(list(shows.values()), (window.tabs, lab))
    others = []
    for page in (lab.turing, lab.another, lab.training):
        show = shows.pop(page)
        others.append(_menu(window, show.text(), [show], page.commands))
        show.setText("Show")
        for command in page.commands:
            command.triggered.connect(show.trigger)
    return _menu(window, "&Lab", lab.commands, shows.values(), others)


def _help(window: Workspace) -> QMenu:
    start = action(window, "&Getting Started", partial(guide.show_guide, window), "F1", "What GNS is, and what to try")
    window.tabs.setCornerWidget(button(start, flat=True))
    keys = action(window, "&Keyboard Shortcuts", partial(guide.show_keys, window), "Ctrl+/")
    about = action(window, "&About GNS Studio", partial(guide.show_about, window))
    return _menu(window, "&Help", [start, keys], [about])
