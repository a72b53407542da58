import doctest
import random
import subprocess
import sys

import numpy as np
import pytest
from river import base, checks, datasets, ensemble, evaluate, metrics, multiclass, preprocessing
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from dfdt import DFDTClassifier, DFDTRegressor

ESTIMATORS = [DFDTClassifier, DFDTRegressor]
ORDER_DEPENDENT = {
    "check_sample_weight_equivalence_on_dense_data": "A row of weight 3 is held out whole and is "
    "one step for the tree; three copies of it are neither."
}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_rivers_checks_pass_with_none_skipped(estimator):
    random.seed(0)
    assert isinstance(
        estimator(), base.Classifier if estimator is DFDTClassifier else base.Regressor
    )
    assert not estimator()._unit_test_skips()
    checks.check_estimator(estimator())


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator(), expected_failed_checks=ORDER_DEPENDENT, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_docstrings_example_runs(estimator):
    (examples, *_) = doctest.DocTestFinder().find(estimator)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("delay", [None, 50])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda tree: tree,
        lambda tree: preprocessing.StandardScaler() | tree,
        lambda tree: ensemble.BaggingClassifier(tree, n_models=3, seed=0),
        lambda tree: ensemble.ADWINBaggingClassifier(tree, n_models=3, seed=0),
        lambda tree: ensemble.AdaBoostClassifier(tree, n_models=3, seed=0),
        lambda tree: ensemble.SRPClassifier(tree, n_models=3, seed=0),
        lambda tree: multiclass.OneVsRestClassifier(tree),
    ],
    ids=["alone", "pipeline", "bagging", "adwin", "boosting", "patches", "one-vs-rest"],
)
def test_it_learns_inside_river(wrap, delay):
    metric = metrics.Accuracy() + metrics.LogLoss()
    evaluate.progressive_val_score(
        datasets.Phishing(), wrap(DFDTClassifier()).clone(), metric, delay=delay
    )
    assert metric[0].get() > 0.8


def test_the_regressor_learns_inside_river():
    bag = ensemble.BaggingRegressor(DFDTRegressor(), n_models=3, seed=0)
    model = preprocessing.StandardScaler() | bag
    assert evaluate.progressive_val_score(datasets.TrumpApproval(), model, metrics.MAE()).get() < 1


def test_fit_on_rows_sorted_by_class_does_not_follow_the_last_label():
    x, y = load_iris(return_X_y=True)
    model = DFDTClassifier().fit(x[::2], y[::2])
    assert model.score(x[1::2], y[1::2]) > 0.9
    assert [model.predict([row])[0] for row in x] == model.predict(x).tolist()


def test_it_works_in_a_grid_search_over_a_pipeline():
    x, y = load_diabetes(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), DFDTRegressor())
    search = GridSearchCV(pipeline, {"dfdtregressor__shuffle": [True, False]}, cv=3).fit(x, y)
    assert search.best_score_ > 0.35
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    weights = np.arange(len(y))
    best = search.best_estimator_
    assert best.score(x, y, weights) == pytest.approx(
        r2_score(y, best.predict(x), sample_weight=weights)
    )
    assert not clone(best[-1]).__sklearn_is_fitted__()


def test_river_and_pandas_are_optional():
    script = """
import sys
sys.modules["river"] = None
class NoPandas:  # scikit-learn would take a None for the module
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoPandas)
import dfdt
assert "numpy" not in sys.modules
model = dfdt.DFDTClassifier()
try:
    model.predict([[1.0]])
except dfdt.UserError as error:
    print(error)
model.fit([[n / 2] for n in range(200)], ["low"] * 100 + ["high"] * 100)
print(model.predict([[5.0]])[0], model.predict_one({0: 95.0}))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.endswith("Call fit or partial_fit first.\nlow high\n"), result.stderr
