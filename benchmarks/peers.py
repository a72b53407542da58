"""MOA and River on the same rows. MOA needs Java and `pip install --no-deps capymoa`."""

import subprocess
import tempfile
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from dfdt.model import Floats
from streams import Dataset

TREE = "trees.HoeffdingTree"
MAJORITY_TREE = "trees.HoeffdingTree -l MC"
ADAPTIVE_TREE = "trees.HoeffdingAdaptiveTree"
FOREST = "meta.AdaptiveRandomForest -s 10"


@dataclass(frozen=True)
class Run:
    answers: Floats
    rows_per_second: float


def moa(learner: str, stream: Dataset, warm_up_seconds: float = 0) -> Run:
    """All features are numeric. To time it, let it repeat until the JVM is warm."""
    package = find_spec("capymoa")
    if package is None:
        raise SystemExit("MOA's jar is missing. Run: pip install --no-deps capymoa")
    jar = next(Path(package.origin).parent.rglob("moa.jar"))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows")
        np.column_stack([stream.x, stream.y]).astype("<f4").tofile(file)
        sizes = (stream.x.shape[1], int(stream.y.max()) + 1)
        driver = ["java", "-cp", jar, Path(__file__).with_name("Prequential.java")]
        output = subprocess.check_output(
            [*driver, file, *map(str, sizes), learner, str(warm_up_seconds)]
        )
        return Run(np.fromfile(file, "<f4"), len(stream.y) / float(output))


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
