import numpy as np
import pytest

from dfdt import DFDTClassifier, DFDTRegressor
from dfdt.errors import UserError

X = np.random.default_rng(0).normal(size=(3000, 3))
ROWS = [dict(zip("abc", row, strict=True)) for row in X.tolist()]
Y = (X[:, 0] > 0).astype(int)


@pytest.mark.parametrize("kind", [DFDTClassifier, DFDTRegressor])
def test_novelty_tells_a_far_row_and_changes_nothing(kind):
    model, far = kind(), {"a": 0, "b": 40, "c": 0}
    assert model.novelty_one(far) > 1
    model.learn_many(ROWS[:2000], Y[:2000])
    before = model.model_.state()
    many = model.novelty_many([*ROWS[2000:], far])
    assert (many[:-1] > 1).mean() < 0.05
    assert many[-1] == model.novelty_one(far) > 2
    assert model.model_.state() == before


def test_confidence_is_the_answers_probability():
    model = DFDTClassifier()
    assert model.confidence_one(ROWS[0]) == 0
    model.learn_many(ROWS[:2000], Y[:2000])
    for row, confidence in zip(ROWS[-30:], model.confidence_many(ROWS[-30:]), strict=True):
        assert model.confidence_one(row) == pytest.approx(confidence)
        assert model.predict_proba_one(row)[model.predict_one(row)] == pytest.approx(confidence)


def test_a_model_with_no_examples_says_so():
    model = DFDTClassifier(algorithm="vfdt")
    model.learn_many(ROWS, Y)
    with pytest.raises(UserError, match="keeps no examples"):
        model.novelty_one(ROWS[0])
