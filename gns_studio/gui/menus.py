"""The menu bar. The commands belong to the parts that carry them out."""

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from gns_studio.gui.lab.page import ExperimentPage
from gns_studio.gui.widgets import Tabs, action

if TYPE_CHECKING:
    from gns_studio.gui.window import MainWindow

_ABOUT = (
    "Generative neuro-symbolic modelling of handwritten characters, after Feinman and Lake (2020).\n\n"
    "The model was trained on Omniglot, by Lake, Salakhutdinov and Tenenbaum (2015)."
)


def add_menus(window: "MainWindow") -> None:
    def add(title: str, *groups: list[QAction]) -> QMenu:
        menu = window.menuBar().addMenu(title)
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)
        return menu

    def show_view(tab: QWidget, views: Tabs, index: int) -> None:
        views.setCurrentIndex(index)
        window.tabs.setCurrentWidget(tab)

    def about() -> None:
        QMessageBox.about(window, "About GNS Studio", f"GNS Studio {version('gns-studio')}\n\n{_ABOUT}")

    parse, imagine, chains = window.parse_tab, window.imagine_tab, window.parse_tab.chains
    files, intake, side = window.files, window.intake, window.side
    parse_views, imagine_views = (
        [action(window, f"&{views.tabText(n)}", partial(show_view, tab, views, n)) for n in range(views.count())]
        for tab, views in ((parse, parse.views), (imagine, imagine.pages))
    )
    classify = window.classify_tab
    classify_view = action(window, "C&lassify", partial(window.tabs.setCurrentWidget, classify))
    lab_view = action(window, "La&b", partial(window.tabs.setCurrentWidget, window.lab_tab))
    for number, view in enumerate([*parse_views, imagine_views[0], classify_view, lab_view], 1):
        view.setShortcut(f"Ctrl+{number}")
    add(
        "&File",
        [files.new, intake.open, intake.open_folder, files.recent.menuAction(), window.autosaving.recover],
        [files.save, files.save_as, window.exporting.menu.menuAction()],
        [window.open_weights],
        [action(window, "&Quit", window.close, "Ctrl+Q")],
    )
    add("&Edit", [side.undo, side.redo], [window.exporting.copy, intake.paste], [parse.new, *side.commands])
    add("&View", parse_views, imagine_views, [classify_view, lab_view], [imagine.order])
    add(
        "&Parse",
        [parse.pin, parse.plain, parse.score, parse.exemplars.more, window.batch.pause],
        parse.source.picture.commands,
        parse.edit.commands,
    )
    add("&Chains", chains.commands, chains.player.commands).addMenu(chains.settings.menu)
    add(
        "&Imagine",
        [imagine.more, imagine.branch, imagine.surprise, imagine.send, imagine.clear],
        [imagine.prior.open],
        [*imagine.examples.commands, window.as_examples],
    )
    add(
        "C&lassify",
        classify.sources,
        [window.as_classes, window.as_queries],
        classify.query_commands,
        classify.class_commands,
    )
    _fill_lab_menu(window, add("La&b"))
    add("&Replay", list(window.transport.commands.values()))
    add("E&xamples", list(parse.source.examples))
    add("&Help", [action(window, "&About GNS Studio", about)])
    # A command brings its own view to the front, so that nothing changes out of sight.
    for command in (parse.new, parse.plain, parse.pin, *parse.source.picture.commands):
        command.triggered.connect(partial(window.tabs.setCurrentWidget, parse))
    for command in (imagine.more, imagine.branch, imagine.surprise, imagine.prior.open, *imagine.examples.commands):
        command.triggered.connect(partial(window.tabs.setCurrentWidget, imagine))
    for command in imagine.examples.commands:
        command.triggered.connect(imagine.show_alphabet)
    parse.exemplars.more.triggered.connect(parse_views[2].trigger)
    for command in (chains.run, chains.extend):
        command.triggered.connect(parse_views[1].trigger)


def _fill_lab_menu(window: "MainWindow", menu: QMenu) -> None:
    lab = window.lab_tab
    menu.addActions([lab.run, lab.cancel, lab.copy])
    menu.addSeparator()
    for page, title in lab.titles.items():
        show = action(window, title, partial(lab.show_page, page))
        show.triggered.connect(partial(window.tabs.setCurrentWidget, lab))
        if isinstance(page, ExperimentPage):
            menu.addAction(show)
            continue
        if page is lab.turing:
            menu.addSeparator()
        own = menu.addMenu(title)
        show.setText("Show")
        own.addActions([show, *page.commands])
        for command in page.commands:
            command.triggered.connect(show.trigger)
    menu.addSeparator()
    menu.addActions([lab.offer.download, lab.offer.choose])
