"""MOA and River on the same rows. MOA needs Java and `pip install --no-deps capymoa`."""

import hashlib
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from dfdt.model import Floats
from streams import Dataset

TREE = "trees.HoeffdingTree"
MAJORITY_TREE = "trees.HoeffdingTree -l MC"
ADAPTIVE_TREE = "trees.HoeffdingAdaptiveTree"
FOREST = "meta.AdaptiveRandomForest -s 10"

DRIVER = Path(__file__).with_name("Prequential.java")
MOA_RESULTS = user_cache_path("dfdt-benchmarks")


@dataclass(frozen=True)
class Run:
    answers: Floats
    rows_per_second: float


@dataclass(frozen=True)
class MoaResult:
    """What is the same in every run, and so may be kept. A time never is."""

    answers: Floats
    serialized_bytes: int


def given_last_label(learner: str) -> str:
    return f"meta.TemporallyAugmentedClassifier -n 1 -l ({learner})"


def moa(learner: str, stream: Dataset) -> MoaResult:
    """Kept in the user's cache folder, since a forest takes minutes on the suite."""
    key = hashlib.sha256(_program_digest() + f"{learner} {stream.x.shape}".encode())
    key.update(_cells(stream))
    kept = MOA_RESULTS / f"{key.hexdigest()}.npz"
    if not kept.exists():
        result, _ = _run_moa(learner, stream, warm_up_seconds=0)
        MOA_RESULTS.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=MOA_RESULTS, delete=False) as draft:
            np.savez_compressed(draft, **vars(result))
        Path(draft.name).replace(kept)
    with np.load(kept) as saved:
        return MoaResult(saved["answers"], int(saved["serialized_bytes"]))


def moa_rows_per_second(learner: str, stream: Dataset) -> float:
    """The best of runs that repeat until the JVM is warm."""
    _, seconds = _run_moa(learner, stream, warm_up_seconds=2)
    return len(stream.y) / seconds


def _run_moa(learner: str, stream: Dataset, warm_up_seconds: float) -> tuple[MoaResult, float]:
    """MOA gets every feature as a number, 0/1 flags included."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows")
        file.write_bytes(_cells(stream))
        arguments = (file, stream.x.shape[1], int(stream.y.max()) + 1, learner, warm_up_seconds)
        output = subprocess.check_output(["java", "-cp", _jar(), DRIVER, *map(str, arguments)])
        seconds, size = output.split()
        return MoaResult(np.fromfile(file, "<f4"), int(size)), float(seconds)


def _cells(stream: Dataset) -> bytes:
    return np.column_stack([stream.x, stream.y]).astype("<f4").tobytes()


def _jar() -> Path:
    package = find_spec("capymoa")
    if package is None:
        raise SystemExit("MOA's jar is missing. Run: pip install --no-deps capymoa")
    return next(Path(package.origin).parent.rglob("moa.jar"))


@cache
def _program_digest() -> bytes:
    return hashlib.sha256(_jar().read_bytes() + DRIVER.read_bytes()).digest()


def river(learner, stream: Dataset) -> Run:
    names = [feature.name for feature in stream.schema.features]
    rows = [dict(zip(names, row, strict=True)) for row in stream.x.tolist()]
    labels = (stream.y.astype(int) if stream.schema.classes else stream.y).tolist()
    answers = []
    start = time.perf_counter()
    for row, label in zip(rows, labels, strict=True):
        answers.append(learner.predict_one(row))
        learner.learn_one(row, label)
    seconds = time.perf_counter() - start
    return Run(np.array(answers, np.float32), len(rows) / seconds)
