"""A game's score, its review and its export."""

from collections.abc import Generator
from pathlib import Path

from PySide6.QtCore import Signal

from gns_studio import plot
from gns_studio.api.games.trials import Log
from gns_studio.core.records import Intervals
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.lab.chart_view import ChartView
from gns_studio.gui.lab.games.lobby import paragraph
from gns_studio.gui.lab.games.review import Review
from gns_studio.gui.lab.games.words import CAVEATS, verdict
from gns_studio.gui.widgets import Tabs, column, holding
from gns_studio.io.sessions.items import Experiment
from gns_studio.plot.products import Product


class Results(Tabs):
    said = Signal(str)

    def __init__(self, game: str, engine: Engine) -> None:
        super().__init__("Results of the game")
        self._engine = engine
        self._results: object = None
        self.verdict, self.chart, self.review = paragraph(""), ChartView(engine), Review()
        self.addTab(holding(column(self.verdict, (self.chart, 1), paragraph(CAVEATS[game]), margin=6)), "Score")
        self.addTab(self.review, "Review")

    def present(self, item: Experiment) -> None:
        if item.results is self._results:
            return
        self._results = item.results
        self.verdict.setText(verdict({each.measure: each for each in item.measurements}))
        self.review.present(Log.of(item.results))
        for chart in item.charts:
            if isinstance(chart, Intervals):
                self.chart.show_chart(chart)

    def export(self, item: Experiment, path: Path) -> None:
        def work(bench: Workbench) -> Generator[Path | None, None, None]:
            return plot.export.export([item], Product.DATA, path)

        job = Job(work, lambda written: self.said.emit(f"Exported {written}"), on_failure(self.said.emit))
        self._engine.enqueue(Lane.EXPORT, job)
