"""The page runs the real command, but in this process, as starting another takes seconds."""

import shlex
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QWidget

from gns_studio.api import running
from gns_studio.api.catalogue import PROCEDURES
from gns_studio.api.document import Document
from gns_studio.api.workers.jobs import Failed
from gns_studio.core.records import Progress
from gns_studio.domains.characters.architecture import Architecture
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.networks import Networks
from gns_studio.domains.models import load_model
from gns_studio.errors import GNSError
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.training_page import TrainingPage
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.preferences import remember
from gns_studio.model.weights import save_model
from tests.gui.support import answer


class InThisProcess:
    """It has no news until it is carried out."""

    def __init__(self, command, words):
        self.records, self.stop_in, self.going = running.run(PROCEDURES[command], words), None, False

    def news(self):
        try:
            for record in self.records if self.going else ():
                yield record
                if isinstance(record, Progress) and record.stage == self.stop_in:
                    return
        except GNSError as error:
            yield Failed(str(error))

    def cancel(self):
        self.records.close()


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr("gns_studio.api.background.Background", InThisProcess)
    monkeypatch.setattr("gns_studio.domains.characters.training.prior._SIDE", 1)


def validation_losses(page):
    return page.losses.chart.series[1].points[:, 1].tolist()


def carry_out(page, stop_in=None):
    page._process.stop_in, page._process.going = stop_in, True
    page._read()
    if stop_in:
        page.cancel.trigger()
    assert not page.running


@pytest.fixture
def open_page(qtbot):
    home, engine = QWidget(), Engine()

    def opened(*items):
        document = Document()
        page = TrainingPage(document, engine, OmniglotSource(home))
        qtbot.addWidget(page)
        page.show()
        document.reset(items)
        return page, document

    yield opened
    engine.close()


def test_a_run_is_stopped_resumed_after_a_restart_and_used(qtbot, open_page, omniglot, tmp_path, model):
    small = GNSPrior.of(Networks(Architecture(channels=8, summary=8, hidden=16)))
    save_model(replace(model, prior=small, history={"validation_alphabets": ["Beta"]}), tmp_path / "start")
    out, (page, document) = tmp_path / "my <b>weights", open_page()
    remember("omniglot", str(omniglot))
    page.settings.take(["--from", str(tmp_path / "start"), "--out", str(out), "--epochs", "3"])
    qtbot.waitUntil(page.train.isEnabled)
    assert not page.use.isEnabled() and shlex.split(page.command.text())[-4:] == ["--out", str(out), "--seed", "0"]
    page.train.trigger()
    assert page.running and not page.train.isEnabled() and page.cancel.isEnabled()
    carry_out(page, stop_in="Epoch 3 of 3")
    first = validation_losses(page)
    assert len(first) == 3 and page.samples.chart.groups[0].label == "After epoch 2"
    assert page.train.iconText() == "Resume" and "Stopped after epoch 2" in page.summary.text()

    # The checkpoint refuses other settings, and those that it needs are not forgotten.
    page.settings.controls["--epochs"].setValue(9)
    page.train.trigger()
    carry_out(page)
    assert "it had epochs 3" in page.problem.words.text() and "9" not in document.get(page.key).arguments

    page, document = open_page()
    assert validation_losses(page) == first[1:]
    page.train.trigger()
    carry_out(page)
    losses = validation_losses(page)
    assert losses[:3] == first and min(losses) == load_model(out).history["validation_loss"]
    assert page.losses.chart.series[2].points.tolist() == [[losses.index(min(losses)), min(losses)]]
    assert "Finished" in page.summary.text() and page.calibrate.isEnabled()
    with qtbot.waitSignal(page.trained) as used:
        page.use.trigger()
    assert used.args == [out, "gns"]

    page, _ = open_page(document.get(page.key))
    assert validation_losses(page) == losses and page.target == out
    page.train.trigger()
    assert "exists already" in answer(qtbot, page, "Save Beside It")
    assert page.running and page.key is None and page.target == tmp_path / "my <b>weights-2"


def test_what_is_missing_or_wrong_is_said(qtbot, open_page, tmp_path):
    page, document = open_page()
    page.settings.more.setText(f"--out='{tmp_path / 'out'}'")
    assert page.offer.isVisible() and not page.train.isEnabled() and "Omniglot" in page.train.toolTip()
    menu = page.settings.controls["--strokes"].choices
    assert [each.text() for each in menu.actions()] == ["Omniglot", "Choose a Folder…", "Choose a File…"]
    page.settings.controls["--strokes"].take([str(tmp_path)])
    qtbot.waitUntil(page.train.isEnabled)
    assert not page.offer.isVisible() and page.target == tmp_path / "out" and "--data" not in page.command.text()
    page.train.trigger()
    carry_out(page)
    assert "at least 10 drawings" in page.problem.words.text() and not document.items and page.train.isEnabled()
    page.train.trigger()
    document.reset()
    assert not page.running
