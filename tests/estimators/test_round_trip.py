import pickle
from pathlib import Path

import pytest

from dfdt import DFDTClassifier, UserError
from dfdt.model import Model
from dfdt_host.transfer import pull, push
from firmware.simulator import Board

V1 = Path(__file__).parents[1] / "formats" / "v1"


def trained(labels, order="ba"):
    estimator = DFDTClassifier(ram="4k")
    for n in range(400):
        row = {"b": n * 37 % 100, "a": 5}
        estimator.learn_one({name: row[name] for name in order}, labels[row["b"] > 50])
    return estimator


def saved(estimator, path):
    estimator.save(path)
    return Model.load(path)


def assert_is_the_same(model, estimator, path):
    model.save(path)
    back = DFDTClassifier.load(path)
    assert back.feature_names_in_.tolist() == estimator.feature_names_in_.tolist()
    rows = [[90, 5], [10, 5], [5, 90]]
    assert repr(back.predict(rows).tolist()) == repr(estimator.predict(rows).tolist())


@pytest.mark.parametrize("labels", [("0", "1"), (0.0, 1.0), ("False", "True"), (0, "one")])
def test_columns_and_labels_come_back_from_a_board(tmp_path, labels):
    estimator = trained(labels)
    board = Board(saved(estimator, tmp_path / "m.dfdt"))
    model = pull(board.connect())
    model.restore(estimator.model_.state())
    assert_is_the_same(model, estimator, tmp_path / "back.dfdt")


def test_a_pushed_model_brings_its_own_columns_and_labels(tmp_path):
    board = Board(saved(trained((0, 1), "ab"), tmp_path / "built.dfdt"))
    for estimator in trained(("0", "1")), trained((0.0, 1.0), "ab"), trained((0, 1)):
        push(board.connect(), saved(estimator, tmp_path / "m.dfdt"), lambda old: None)
        board.reset()
        assert_is_the_same(pull(board.connect()), estimator, tmp_path / "back.dfdt")


def test_a_class_added_elsewhere_leaves_the_types_of_the_others(tmp_path):
    model = saved(trained((0, 1)), tmp_path / "m.dfdt")
    model.schema.classes.admit("blocked")
    model.save(tmp_path / "m.dfdt")
    assert DFDTClassifier.load(tmp_path / "m.dfdt").classes_.tolist() == [0, 1, "blocked"]


def test_version_1_files_and_pickles_keep_their_columns_and_labels(tmp_path):
    unpickled = pickle.loads((V1 / "python.pickle").read_bytes())
    for estimator in unpickled, DFDTClassifier.load(V1 / "python.dfdt"):
        estimator.learn_one({"b": 90, "a": 5}, "1")
        assert estimator.predict([[90, 5], [10, 5]]).tolist() == ["1", "0"]
        assert_is_the_same(estimator.model_, estimator, tmp_path / "m.dfdt")


def test_save_replaces_only_a_model(tmp_path):
    estimator, data = trained((0, 1)), tmp_path / "data.csv"
    data.write_text("a,b\n1,2\n")
    for save in estimator.save, estimator.model_.save:
        with pytest.raises(UserError, match="is not a model"):
            save(data)
        save(tmp_path / "no suffix")
    assert data.read_text() == "a,b\n1,2\n"


def test_save_keeps_a_model_that_changed_since_it_was_loaded(tmp_path):
    path = tmp_path / "m.dfdt"
    trained((0, 1)).save(path)
    first, second = DFDTClassifier.load(path), DFDTClassifier.load(path)
    for _ in range(2):
        first.learn_one({"b": 90}, 1)
        first.save(path)
    with pytest.warns(UserWarning, match="m.old1.dfdt"):
        second.save(path)
    assert Model.load(tmp_path / "m.old1.dfdt").stats().rows_learned == 402
