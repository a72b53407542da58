from importlib.util import find_spec

import pytest

from dfdt.evaluation import workers

pytestmark = pytest.mark.usefixtures("board")


@pytest.fixture
def cluster(require):
    require(find_spec("distributed"), "Dask")
    from distributed import LocalCluster

    def start(processes):
        return LocalCluster(
            n_workers=processes, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        )

    return start


def untimed(report):
    if isinstance(report, dict):
        timed = ("seconds", "efficiency", "ranking")
        return {key: untimed(value) for key, value in report.items() if key not in timed}
    return [untimed(each) for each in report] if isinstance(report, list) else report


def test_a_cluster_gives_the_same_results(toolchain, cluster, monkeypatch):
    commands = [
        "compare board.csv --algorithm vfdt,vfdt-t,dfdt-edge",
        "tune board.csv --in-order --algorithm vfdt --ram 8k --dry-run",
    ]
    here = [untimed(toolchain.json(command)) for command in commands]
    with cluster(2) as running:
        monkeypatch.setattr(workers, "run_trial", None)  # only other processes can run one now
        there = [toolchain.json(c, "--scheduler", running.scheduler_address) for c in commands]
    assert untimed(there) == here


@pytest.mark.filterwarnings("error:Sending large graph")
def test_rows_are_not_sent_with_every_job(toolchain, cluster):
    with cluster(1) as running:
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "20kB"}):
            command = f"compare board.csv --algorithm vfdt --scheduler {running.scheduler_address}"
            assert "Ranking" in toolchain.ok(command)


def test_an_empty_or_stopped_cluster_is_named(toolchain, cluster, monkeypatch):
    with cluster(0) as running:
        command = f"compare board.csv --scheduler {running.scheduler_address}"
        assert "has no workers" in toolchain.refuses(command)
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 0.5)
    assert "No Dask scheduler answers" in toolchain.refuses(command)
