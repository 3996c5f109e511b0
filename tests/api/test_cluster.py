import socket
import sys
from functools import partial
from types import CodeType

import cloudpickle
import pytest
from distributed import LocalCluster

from gns_studio.api.workers import executors, pool
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.errors import WorkerError
from tests import jobs

LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",  # Dask's health server listens here even without a dashboard.
    "scheduler_kwargs": {"dashboard": False, "allowed_failures": 0},
}


@pytest.fixture(autouse=True)
def light(monkeypatch):
    monkeypatch.setattr(pool, "loader", jobs.loader)


def test_a_real_cluster_keeps_order_survives_a_death_and_refuses_another_version(tmp_path, monkeypatch):
    """One test, because a cluster is slow to start and tests may be dealt to different processes."""
    act, bytecode = partial(jobs.act, tmp_path), []
    # Code that Dask sends as bytecode would crash a worker with another minor version of Python.
    reduce = cloudpickle.Pickler.dispatch_table[CodeType]
    monkeypatch.setitem(
        cloudpickle.Pickler.dispatch_table, CodeType, lambda code: bytecode.append(code) or reduce(code)
    )
    with LocalCluster(n_workers=1, threads_per_worker=1, local_directory=tmp_path, **LOCAL) as local:
        with Workers(jobs.WORD, local.scheduler_address) as workers:
            died, refused, *others = workers.map(act, ["die", "refuse", *range(20)])
        assert "ended its worker" in died.message and refused == Failed("No ink.")
        assert others == [f"word {number}" for number in range(20)]
        assert not [code for code in bytecode if "gns_studio" in code.co_filename]

        with Workers(jobs.WORD, local.scheduler_address) as workers:
            workers._executor._client.run(exec, "import sys; sys.modules['gns_studio.api.workers'] = None")
            with pytest.raises(WorkerError, match="cannot import GNS Studio"):
                list(workers.map(act, "a"))
            workers._executor._client.run(exec, "import sys; del sys.modules['gns_studio.api.workers']")

        monkeypatch.setattr("gns_studio.api.workers.jobs.program_digest", lambda: "edited")
        with Workers(jobs.WORD, local.scheduler_address) as workers:
            with pytest.raises(WorkerError, match="another version"):
                list(workers.map(act, "a"))
            assert not jobs.calls(tmp_path, "a")


def test_a_scheduler_that_does_not_answer_or_a_missing_dask_gets_a_sentence(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(WorkerError, match="No Dask scheduler answers"), Workers(jobs.WORD, address):
            pass
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(WorkerError, match="pip install"), Workers(jobs.WORD, address):
            pass
