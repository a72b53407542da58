"""Trials run side by side through joblib: on this machine's cores, or on a Dask cluster."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from joblib import Parallel, delayed, parallel_config

from dfdt.codegen.shape import Shape
from dfdt.errors import UserError
from dfdt.evaluation.trials import Data, Result, Trial, run_trial
from dfdt.schema import LearnerRow

SECONDS_TO_CONNECT = 5


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Where `run_trials` runs. The learner is C, so threads are enough to use all cores."""
    if scheduler is None:
        with parallel_config("threading", n_jobs=jobs or -1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask. Install it: pip install distributed") from None
    try:
        client = Client(scheduler, timeout=SECONDS_TO_CONNECT)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {scheduler!r}: {error}. Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            raise UserError(f"{scheduler} has no workers. Start one: dask worker {scheduler}")
        with parallel_config("dask", n_jobs=-1):
            yield


def run_trials(
    data: Data, trials: Sequence[Trial], advance: Callable[[int], object] = lambda rows: None
) -> list[Result]:
    """Results in the order of the trials. Those that share a library are one job, so that only
    one worker compiles it."""
    jobs: defaultdict[Hashable, list[Trial]] = defaultdict(list)
    row = LearnerRow.of(data.schema)
    for trial in dict.fromkeys(trials):
        forest = tuple(trial.settings.forest_switches.values())
        jobs[Shape.of(row, trial.settings), forest, trial.ram].append(trial)
    results: dict[Trial, Result] = {}
    parallel = Parallel(return_as="generator_unordered", batch_size=1)
    for done in parallel(delayed(_run_job)(data, job) for job in jobs.values()):
        results |= done
        advance(len(done) * len(data))
    return [results[trial] for trial in trials]


def _run_job(data: Data, trials: list[Trial]) -> dict[Trial, Result]:
    return {trial: run_trial(data, trial) for trial in trials}
