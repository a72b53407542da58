import inspect
import pickle
from xml.etree import ElementTree

import pytest
from river import linear_model, tree

from dfdt import DFDTClassifier, DFDTRegressor, UserError


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(DFDTClassifier, tree.HoeffdingTreeClassifier), (DFDTRegressor, tree.HoeffdingTreeRegressor)],
)
def test_every_parameter_of_rivers_is_taken_at_its_default(ours, theirs, spells):
    defaults = {name: p.default for name, p in inspect.signature(theirs).parameters.items()}
    model = ours(**defaults).clone()
    model.learn_one(*spells[0])
    assert model.model_.ram == 32 * 1024
    assert model.get_params().items() >= defaults.items()


def test_max_size_and_a_gaussian_splitter_take_effect(spells):
    model = DFDTClassifier(max_size=1 / 128, splitter=tree.splitter.GaussianSplitter(n_splits=5))
    model.learn_one(*spells[0])
    assert (model.model_.ram, model.model_.settings.n_splits) == (8192, 5)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("splitter", tree.splitter.QOSplitter()),
        ("leaf_model", linear_model.LinearRegression()),
        ("merit_preprune", False),
        ("model_selector_decay", 0.5),
        ("min_samples_split", 50),
        ("max_size", "1M"),
        ("max_size", float("nan")),
    ],
)
def test_what_has_no_meaning_here_is_refused_with_a_remedy(name, value):
    with pytest.raises(UserError, match=f"(?s){name} can't be .*(Leave it out|Give)"):
        DFDTRegressor(**{name: value}).learn_one({"a": 1.0}, 1.0)


def test_the_views_show_the_tree_and_change_nothing(spells):
    model, x = DFDTClassifier(), spells[0][0]
    assert (model.height, model.n_nodes, model.debug_one(x)) == (0, None, None)
    model.learn_one(x, False)
    assert (model.height, model.n_nodes) == (1, 1)
    for row, _ in spells[:3000]:
        model.learn_one(row, (row["a"] > 0) and (row["b"] > 0))
    before = pickle.dumps(model)

    assert model.n_nodes == model.model_.stats().nodes >= 2 * model.height - 1 >= 5
    whole, top = (
        "".join(ElementTree.fromstring(model.draw(depth)._repr_svg_()).itertext())
        for depth in (None, 0)
    )
    assert "leaves …" not in whole
    assert f"{(model.n_nodes + 1) // 2} leaves …" in top
    told = model.debug_one(x)
    assert pickle.dumps(model) == before
    assert told.startswith(f"Prediction: {model.predict_one(x)}\n")
    assert "Path through the tree" in told
