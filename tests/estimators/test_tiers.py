import pytest

from dfdt import DFDTClassifier
from dfdt.codegen import native, tiers


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_model_is_optimised_in_mid_stream_and_no_bit_changes(spells, monkeypatch, in_batches):
    def run(work):
        monkeypatch.setattr(tiers, "WORK_TO_OPTIMISE", work)
        monkeypatch.setattr(native, "is_compiled", lambda plan, optimised: False)
        tiers.tiers_of.cache_clear()
        model, answers, optimised = DFDTClassifier(), [], []
        for start in range(0, 2000, 100):
            part = spells[start : start + 100]
            if in_batches:
                answers += list(model.step_many(*map(list, zip(*part, strict=True))))
            else:
                for x, y in part:
                    answers.append(model.predict_proba_one(x))
                    model.learn_one(x, y)
            optimised.append(model.model_.lib is native.load(model.model_.plan).lib)
        tiers.tiers_of.cache_clear()
        return (optimised[0], optimised[-1]), (answers, model.model_.state())

    builds, results = zip(*map(run, (0, 1000 * tiers.NARROWEST_ROW, 10**9)), strict=True)
    assert builds == ((True, True), (False, True), (False, False))
    assert results[0] == results[1] == results[2]
