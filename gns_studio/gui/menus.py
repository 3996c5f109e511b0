"""The menu bar. The commands belong to the parts that carry them out."""

import sys
from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gns_studio.gui import guide
from gns_studio.gui.banner import Banner
from gns_studio.gui.widgets import Tabs, action, button, check_box, holding, label, row
from gns_studio.gui.workspace import Workspace

_Group = Iterable[QAction | QMenu]
"""The entries between two separators."""


def add_menus(window: Workspace) -> None:
    files, intake, exporting, side = window.files, window.intake, window.exporting, window.side
    parse, imagine, classify = window.parse_tab, window.imagine_tab, window.classify_tab
    menu = partial(_menu, window)
    examples = menu("Open E&xample", parse.source.examples)
    chains = menu("&Chains", parse.chains.commands, [parse.chains.settings.menu])
    menus: dict[str, list[_Group]] = {
        "&File": [
            [files.new, intake.open, intake.open_folder, files.recent, examples, window.autosaving.recover],
            [files.save, files.save_as, exporting.menu, window.collect],
            [
                menu("&Model", window.models.commands, [window.open_weights]),
                menu("Omni&glot", [window.omniglot.download, window.omniglot.choose]),
            ],
            [action(window, "&Quit", window.close, "Ctrl+Q")],
        ],
        "&Edit": [[side.undo, side.redo], [exporting.copy, intake.paste], [parse.new, *side.commands, window.again]],
        "&View": _view(window),
        "C&oncept": [
            parse.answers.commands,
            [parse.table.next, parse.table.previous],
            [parse.cards.open, parse.pin, parse.plain, parse.score, parse.exemplars.more, window.batch.pause],
            [menu("P&icture", parse.source.picture.commands), chains, menu("&Edit Strokes", parse.edit.commands)],
        ],
        "&Imagine": [
            [imagine.more, imagine.branch, imagine.redraw, imagine.surprise, imagine.send, imagine.clear],
            [imagine.prior.open],
            [*imagine.examples.commands, window.as_examples],
        ],
        "&Classify": [
            classify.sources,
            [window.as_classes, window.as_queries],
            classify.query_commands,
            classify.class_commands,
        ],
        "&Lab": _lab(window),
        "&Help": _help(window),
    }
    for title, groups in menus.items():
        window.menuBar().addMenu(menu(title, *groups))
    for each in window.findChildren(QMenu):
        each.setToolTipsVisible(True)
    for view in (side.items, parse.table):
        view.addActions([*side.commands, exporting.menu.menuAction()])
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    _bring_views(window)


def _menu(window: Workspace, title: str, *groups: _Group) -> QMenu:
    menu = QMenu(title, window.menuBar())
    for group in groups:
        menu.addSeparator()
        menu.addActions([each.menuAction() if isinstance(each, QMenu) else each for each in group])
    return menu


def _bring_views(window: Workspace) -> None:
    """These commands bring their own view to the front, so that nothing changes out of sight."""
    parse, imagine, front = window.parse_tab, window.imagine_tab, (window.tabs, window.parse_tab)
    _bring([parse.new, parse.plain, parse.pin, parse.cards.open, parse.table.next, parse.table.previous], front)
    _bring(parse.source.picture.commands, front)
    _bring([parse.exemplars.more], (parse.views, parse.exemplars), front)
    _bring([parse.chains.run, parse.chains.extend], (parse.views, parse.chains), front)
    examples = imagine.examples.commands
    _bring(
        [imagine.more, imagine.branch, imagine.redraw, imagine.surprise, imagine.prior.open, *examples],
        (window.tabs, imagine),
    )
    for command in examples:
        command.triggered.connect(imagine.show_alphabet)


def _bring(commands: Iterable[QAction], *path: tuple[Tabs, QWidget]) -> None:
    for command in commands:
        for tabs, page in path:
            command.triggered.connect(partial(tabs.setCurrentWidget, page))


def _view(window: Workspace) -> list[_Group]:
    def pages_of(tab: QWidget, pages: Tabs) -> list[QAction]:
        made = [action(window, pages.tabText(n), partial(pages.setCurrentIndex, n)) for n in range(pages.count())]
        _bring(made, (window.tabs, tab))
        return made

    def dismiss() -> None:
        for banner in window.findChildren(Banner):
            banner.dismiss()

    def toggle_full_screen() -> None:
        window.showNormal() if window.isFullScreen() else window.showFullScreen()

    parse, imagine = window.parse_tab, window.imagine_tab
    views, pages = pages_of(parse, parse.views), pages_of(imagine, imagine.pages)
    classify = action(window, "&Classify", partial(window.tabs.setCurrentWidget, window.classify_tab))
    lab = action(window, "&Lab", partial(window.tabs.setCurrentWidget, window.lab_tab))
    for number, view in enumerate([views[0], pages[0], classify, lab, *views[1:6]], 1):
        view.setShortcut(f"Ctrl+{number}")
    return [
        views,
        [_menu(window, "&Imagine", pages), classify, lab],
        [_menu(window, "&Playback", window.transport.commands.values()), imagine.order, window.details],
        [
            action(window, "Dis&miss Messages", dismiss, short="Dismiss"),
            action(window, "&Full Screen", toggle_full_screen, "Ctrl+Meta+F" if sys.platform == "darwin" else "F11"),
            action(window, "&Reset Layout", window.reset_layout),
        ],
    ]


def _lab(window: Workspace) -> list[_Group]:
    lab = window.lab_tab
    shows = {page: action(window, title, partial(lab.show_page, page)) for page, title in lab.titles.items()}
    _bring(shows.values(), (window.tabs, lab))
    others = []
    for page in (lab.turing, lab.another, lab.training):
        show = shows.pop(page)
        others.append(_menu(window, show.text(), [show], page.commands))
        show.setText("Show")
        for command in page.commands:
            command.triggered.connect(show.trigger)
    return [lab.commands, shows.values(), others]


def _help(window: Workspace) -> list[_Group]:
    start = action(window, "&Getting Started", partial(guide.show_guide, window), "F1", "What GNS is, and what to try")
    window.tabs.setCornerWidget(
        holding(row(label("Model"), window.models, check_box(window.details), button(start, flat=True)))
    )
    keys = action(window, "&Keyboard Shortcuts", partial(guide.show_keys, window), "Ctrl+/")
    return [[start, keys], [action(window, "&About GNS Studio", partial(guide.show_about, window))]]
