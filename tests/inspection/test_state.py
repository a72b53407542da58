"""What is read from the state, against what the C does."""

import math

import numpy as np
import pytest

from dfdt.data.synthetic import sensor_schema, sensor_stream
from dfdt.inspection import wording
from dfdt.inspection.explanation import explain
from dfdt.inspection.outline import outline, walk
from dfdt.inspection.parts import Branch, Leaf, Question
from dfdt.inspection.state import trees_of, usage
from dfdt.model import Model
from dfdt.schema import Feature, Kind, Schema, Vocabulary
from dfdt.settings import settings_for


def trained(algorithm, regress=False, rows=8000, **settings):
    """A model, and new rows with many gaps."""
    schema, (x, y) = sensor_schema(), sensor_stream(rows + 150)
    x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    y = np.where(np.isnan(x[:, -1]), 0, np.where(x[:, -1] == 2, 3 - y, y))  # speed must matter
    if regress:
        schema = Schema(schema.features, "wear", None)
    model = Model(schema, settings_for(algorithm, settings))
    model.run(x[:rows], y[:rows])
    return model, x[rows:]


@pytest.mark.parametrize("regress", [False, True])
@pytest.mark.parametrize("algorithm", ["dfdt-edge", "dfdt-gte", "hybrid-forest", "random-forest"])
def test_the_path_ends_at_the_leaf_that_the_learner_asked(algorithm, regress):
    model, rows = trained(algorithm, regress, tau=0.5)
    before, trees = model.state(), trees_of(model)
    for tree in (trees[0], trees[-1]):
        whys = [explain(tree, row) for row in rows]
        assert len({why.leaf_index for why in whys}) > 3
        assert all(why.votes[0].answer == why.leaf.answer for why in whys)
        assert any(why.attempt for why in whys)
    assert [why.answer for why in whys] == model.predict(rows, as_next_row=True).tolist()
    assert model.state() == before

    nodes = [entry.node for tree in trees for entry in walk(tree)]
    stats, parts = model.stats(), usage(trees)
    assert len(nodes) == stats.nodes == sum(p.used for p in parts if "nodes" in p.name)
    assert sum(isinstance(node, Leaf) and node.is_active for node in nodes) == stats.active_leaves
    assert sum(part.bytes for part in parts) == model.plan.state_bytes
    assert all(part.used <= part.count for part in parts if part.used)


def test_a_row_at_a_threshold_goes_the_learners_way():
    model, rows = trained("dfdt-edge")
    (tree,) = trees_of(model)
    questions = [entry.node.question for entry in walk(tree) if isinstance(entry.node, Branch)]
    assert any(question.category is not None for question in questions)
    for row in rows:
        for step in tree.path(row)[-1:]:
            if step.branch.question.threshold is not None:
                row[step.branch.question.column] = wording.exact(step.branch.question.threshold)
        why = explain(tree, row)
        assert why.votes[0].answer == why.leaf.answer


@pytest.mark.parametrize("timeless", [False, True])
def test_the_weights_of_the_votes_account_for_the_answer(timeless):
    classifier, rows = trained("dfdt-edge")
    regressor, _ = trained("dfdt-edge", regress=True)
    voters = set()
    for row in rows:
        why = explain(trees_of(classifier)[0], row, timeless)
        totals = np.bincount([int(v.answer) for v in why.votes], [v.weight for v in why.votes])
        of_tree = next((v.answer for v in why.say if v.voter == "the tree"), why.answer)
        assert totals[int(of_tree)] == pytest.approx(totals.max())
        assert next(iter(why.probabilities)) == classifier.schema.classes.name(int(why.answer))
        voters |= {vote.voter for vote in why.votes if vote.weight}

        why = explain(trees_of(regressor)[0], row, timeless)
        assert sum(v.answer * v.weight for v in why.votes) == pytest.approx(why.answer, abs=1e-4)
    assert {"naive Bayes", "the linear model"} <= voters
    assert ("the last label" in voters) != timeless


def test_each_tree_of_a_forest_has_its_own_vote_and_error():
    model, rows = trained("hybrid-forest")
    trees = trees_of(model)
    for row in rows[:20]:
        for place, tree in enumerate(trees):
            why = explain(tree, row)
            assert why.forest[place].voter == tree.name
            assert why.forest[place].answer in [vote.answer for vote in why.votes]
    full, *weak = (vote.recent_error for vote in why.forest)
    assert full < min(weak)


def flags_model(agreeing, copies, **settings):
    """In ten rows of each class, flags A and B equal the label so many times."""
    schema = Schema((Feature("A", Kind.FLAG), Feature("B", Kind.FLAG)), "y", Vocabulary("01"))
    gini = {"split_criterion": "gini", "delta": 0.05, "grace_period": 100_000}
    model = Model(schema, settings_for("vfdt", gini | settings))
    rows = [[*(y if i < n else 1 - y for n in agreeing), y] for i in range(10) for y in (0, 1)]
    table = np.array(rows * copies)
    model.run(table[:, :2], table[:, 2])
    return model


@pytest.mark.parametrize(
    ("agreeing", "copies", "settings", "merits", "verdict"),
    [
        ((8, 6), 10, {"tau": 0}, (0.18, 0.02), "split_by_gap"),
        ((8, 6), 10, {"tau": 0, "forest": "hybrid"}, (0.18, 0.02), "split_by_gap"),
        ((8, 6), 1, {"tau": 0}, (0.18, 0.02), "deferred"),
        ((6, 5), 100, {"tau": 0}, (0.02, 0), "deferred"),
        ((6, 5), 100, {"tau": 0.05}, (0.02, 0), "split_by_tie"),
        ((8, 6), 10, {"tau": 0, "max_share_to_split": 0.4}, (0.18, 0.02), "held_as_worthless"),
    ],
)
def test_an_attempt_has_the_figures_worked_by_hand(agreeing, copies, settings, merits, verdict):
    tree = trees_of(flags_model(agreeing, copies, **settings))[0]
    assert tree.latest_attempt() is None
    why = explain(tree, np.zeros(2, np.float32))
    attempt = why.attempt
    assert (why.leaf.rows, why.leaf.agreement) == (20 * copies, 0.5)
    assert (wording.statement(attempt.best), attempt.verdict) == ("A is 1", verdict)
    epsilon = math.sqrt(math.log(1 / 0.05) / (2 * 20 * copies))
    assert (
        attempt.best_merit,
        attempt.second_merit,
        attempt.gap,
        attempt.epsilon,
        attempt.tau,
    ) == pytest.approx((*merits, merits[0] - merits[1], epsilon, settings["tau"]), abs=1e-4)


def test_the_latest_attempt_is_the_one_that_made_the_split():
    (tree,) = trees_of(flags_model((6, 8), 11, grace_period=200))
    attempt = tree.latest_attempt()
    assert (attempt.verdict, attempt.second.name) == ("split_by_gap", "A")
    assert attempt.best == tree.node(0).question


def test_a_leaf_that_cannot_attempt_a_split_says_why():
    row = np.zeros(2, np.float32)
    assert "max_depth" in explain(trees_of(flags_model((8, 6), 10, max_depth=0))[0], row).remark
    pure = explain(trees_of(flags_model((10, 6), 20, grace_period=200))[0], row)
    assert pure.attempt is None
    assert "no rows that differ" in pure.remark


def test_every_verdict_of_the_learner_has_words():
    model, _ = trained("dfdt-gte", rows=0)
    named = {n[5:].lower() for n in dir(model.lib) if n.startswith(("DFDT_HELD", "DFDT_SPLIT"))}
    assert named | {"deferred"} == set(wording.VERDICTS)
    for verdict in wording.VERDICTS:
        model.c.state.attempt.verdict = getattr(model.lib, f"DFDT_{verdict.upper()}")
        assert trees_of(model)[0].latest_attempt().verdict == verdict


@pytest.mark.parametrize("limit", [1, 2, 3, 20, 21])
def test_an_outline_accounts_for_every_leaf_and_keeps_the_path(limit):
    model, rows = trained("dfdt-edge")
    (tree,) = trees_of(model)
    visited = explain(tree, rows[0]).visited
    entries = outline(tree, limit, visited)
    assert limit - 2 < len(entries) <= limit
    leaves = sum(isinstance(entry.node, Leaf) or len(entry.hidden) for entry in entries)
    assert 2 * leaves - 1 == model.stats().nodes
    assert len(visited & {e.index for e in entries}) == min(len(visited), (limit + 1) // 2)


@pytest.mark.parametrize(
    ("column", "test", "yes", "no"),
    [
        (0, {"threshold": 3e-7}, "> 3e-07", "<= 3e-07"),
        (4, {"threshold": 0.5}, "is 1", "is 0"),
        (5, {"category": 0}, "is low", "is not low"),
        (5, {"category": 5}, "is missing", "is not missing"),
        (5, {"threshold": 0.4}, "is not low", "is low"),
        (5, {"threshold": 1.0}, "is not one of (low, medium)", "is one of (low, medium)"),
    ],
)
def test_questions_are_put_in_the_users_words(column, test, yes, no):
    question = Question(column, sensor_schema().features[column], **test)
    assert (wording.claim(question), wording.claim(question, False)) == (yes, no)
