import copy
import doctest
import pickle
import random

import numpy as np
import pytest
from river import base, checks, datasets
from sklearn.utils.estimator_checks import check_estimator

from dfdt import DFDTAnomalyDetector, DFDTClassifier, UserError
from learner.test_anomaly import FAULT, machine


def test_rivers_checks_pass_with_none_skipped(monkeypatch):
    # They would download a data set.
    rows = [(dict(zip("abcd", row, strict=True)), 0) for row in machine(1000, 0, [0]).tolist()]
    rows[50::100] = [(x | {"d": 9.0 + at}, 1) for at, (x, _) in enumerate(rows[50::100])]
    monkeypatch.setattr(datasets.CreditCard, "__iter__", lambda self: iter(copy.deepcopy(rows)))
    random.seed(0)
    assert isinstance(DFDTAnomalyDetector(), base.AnomalyDetector)
    checks.check_estimator(DFDTAnomalyDetector())


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
def test_scikit_learns_checks_pass():
    results = check_estimator(DFDTAnomalyDetector(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 35


def test_the_docstrings_example_runs():
    (examples, *_) = doctest.DocTestFinder().find(DFDTAnomalyDetector)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted and not result.failed


def test_a_feature_that_comes_late_is_learned_and_a_mode_can_be_taught():
    model = DFDTAnomalyDetector(learning_rows=300)
    for at, row in enumerate(machine(300, 0).tolist()):
        model.learn_one(dict(enumerate(row if at else row[:3])))
    fault = dict(enumerate(machine(1, 1, offset=FAULT)[0].tolist()))
    model.learn_one(fault)
    assert model.score_one(fault) > 1
    model.teach_one(fault)
    assert model.score_one(fault) < 1


def test_files_and_pickles_keep_the_scores(tmp_path):
    model, x = DFDTAnomalyDetector().fit(machine(900, 0)), machine(90, 1, offset=FAULT)
    assert (model.predict(x) == -1).all()
    model.save(tmp_path / "m.dfdt")
    for other in (DFDTAnomalyDetector.load(tmp_path / "m.dfdt"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(other.score_samples(x), model.score_samples(x))
    with pytest.raises(UserError, match="DFDTAnomalyDetector"):
        DFDTClassifier.load(tmp_path / "m.dfdt")
