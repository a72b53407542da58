"""Boosted trees, fitted by LightGBM and packed into four bytes a leaf."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dfdt.model import Floats, fitted
from dfdt.model.fitted import Column, Cost
from dfdt.training.bins import MOST_CODES, codes_in
from dfdt.training.problem import Problem, Scores

FIRST_ROUNDS = 4


@dataclass(frozen=True)
class Boosting:
    leaves: int
    rate: float
    most_rounds: int
    share_of_columns: float = 1.0


@dataclass(frozen=True)
class _Tree:
    """A link is a branch's index, or ~ a leaf's. A tree of one leaf has no branch."""

    output: int
    branches: list[tuple[int, int, int, int]]
    leaves: list[float]
    depth: int


class Boosted:
    """As many rounds as fit in the problem's room. The first few are a model too."""

    def __init__(self, problem: Problem, columns: list[Column], how: Boosting) -> None:
        import lightgbm

        self._problem, self._columns = problem, columns
        self._rounds: list[list[_Tree]] = []
        self._costs = [Cost(0, 0)]
        self._used: dict[int, set[int]] = defaultdict(set)
        if not columns:
            return
        parameters = _parameters(problem, how)
        data = lightgbm.Dataset(
            self._codes(problem.rows.x), problem.targets, weight=problem.weights, params=parameters
        )
        self._booster = lightgbm.Booster(parameters, data)
        goal = min(FIRST_ROUNDS, how.most_rounds)
        while self._boost_to(goal) and self._costs[-1].fits(problem.room):
            if goal == how.most_rounds:
                break
            fullness = max(np.divide(self._costs[-1], problem.room))
            goal = min(int(goal / max(fullness, 0.01)) + 1, how.most_rounds)

    def _codes(self, x: Floats) -> Floats:
        return np.array([codes_in(x, column) for column in self._columns], np.float32).T

    def _boost_to(self, goal: int) -> bool:
        """Returns whether there may be more to gain."""
        done = len(self._rounds)
        is_finished = any(self._booster.update() for _ in range(done, goal))
        if self._booster.current_iteration() > done:
            dump = self._booster.dump_model(start_iteration=done)
            outputs = dump["num_tree_per_iteration"]
            # With two classes there is one tree a round, for the second.
            first = len(self._problem.classes) - outputs
            roots = [info["tree_structure"] for info in dump["tree_info"]]
            trees = [_flatten(root, first + at % outputs) for at, root in enumerate(roots)]
            for start in range(0, len(trees), outputs):
                self._add_round(trees[start : start + outputs])
        return not is_finished

    def _add_round(self, trees: list[_Tree]) -> None:
        self._rounds.append(trees)
        forked = [tree for tree in trees if tree.branches]
        costs = [fitted.tree_cost(len(tree.branches), tree.depth) for tree in forked]
        for tree in forked:
            for column, code, _, _ in tree.branches:
                if code not in self._used[column]:
                    before = self._column_cost(column)
                    self._used[column].add(code)
                    costs.append(self._column_cost(column).minus(before))
        self._costs.append(Cost(*map(sum, zip(self._costs[-1], *costs, strict=True))))

    def _column_cost(self, column: int) -> Cost:
        entries, used = self._columns[column].entries, len(self._used[column])
        if not used:
            return Cost(0, 0)
        is_nominal = entries.dtype == np.uint8
        return fitted.column_cost(len(entries) if is_nominal else used, is_nominal)

    def rounds_within(self, room: Cost) -> int:
        return sum(cost.fits(room) for cost in self._costs[1:])

    def cost(self, rounds: int) -> Cost:
        return self._costs[rounds]

    def scores(self, x: Floats, rounds: int) -> Scores:
        scores = np.zeros((len(x), len(self._problem.classes)))
        if rounds:
            raw = self._booster.predict(self._codes(x), 0, rounds, raw_score=True, num_threads=1)
            raw = np.reshape(raw, (len(x), -1))
            scores[:, -raw.shape[1] :] = raw
        return scores

    def tables(self, rounds: int) -> tuple[fitted.Trees, Scores]:
        """The trees, and what must be added to each output."""
        trees = [tree for trees in self._rounds[:rounds] for tree in trees]
        biases = np.zeros(len(self._problem.classes))
        for tree in trees:
            biases[tree.output] += (min(tree.leaves) + max(tree.leaves)) / 2
        trees = [tree for tree in trees if tree.branches]
        if not trees:
            return fitted.Trees(), biases

        used: dict[int, set[int]] = defaultdict(set)
        for tree in trees:
            for column, code, _, _ in tree.branches:
                used[column].add(code)
        columns: list[Column] = []
        tests: dict[tuple[int, int], tuple[int, int]] = {}
        for column, codes in sorted(used.items()):
            pruned, renamed = _pruned(self._columns[column], sorted(codes))
            tests |= {(column, code): (len(columns), renamed[code]) for code in codes}
            columns.append(pruned)
        unit = max(np.ptp(tree.leaves) for tree in trees) / 2 / fitted.GREATEST_LEAF / 255
        packed = tuple(self._pack(tree, tests, max(unit, 1e-30)) for tree in trees)
        return fitted.Trees(tuple(columns), packed, unit), biases

    def _pack(
        self, tree: _Tree, tests: dict[tuple[int, int], tuple[int, int]], unit: float
    ) -> fitted.Tree:
        leaves = (np.array(tree.leaves) - (min(tree.leaves) + max(tree.leaves)) / 2) / unit
        step = int(np.clip(np.ceil(leaves.max() / fitted.GREATEST_LEAF), 1, 255))

        def link(to: int) -> int:
            return to if to >= 0 else fitted.EVEN_LEAF + round(leaves[~to] / step)

        rows = [
            (*tests[at, code], link(left), link(right)) for at, code, left, right in tree.branches
        ]
        output = int(self._problem.classes[tree.output])
        return fitted.Tree(output, step, np.array(rows, np.uint8))


def _parameters(problem: Problem, how: Boosting) -> dict[str, Any]:
    classes = len(problem.classes)
    task: dict[str, Any] = {"objective": "l2", "min_data_in_leaf": min(10, len(problem.rows) // 8)}
    if problem.classify:
        # A limit on a step, rather than on a leaf's rows, lets a rare class have leaves.
        task = {"objective": "binary", "min_data_in_leaf": 2, "max_delta_step": 2}
    if classes > 2:
        task |= {"objective": "multiclass", "num_class": classes}
    return task | {
        "num_leaves": how.leaves,
        "learning_rate": how.rate,
        "feature_fraction_bynode": how.share_of_columns,
        "lambda_l2": 1,
        "min_sum_hessian_in_leaf": 1e-3,
        "min_gain_to_split": 0.05 if problem.classify else 0,
        "max_bin": MOST_CODES + 1,
        "min_data_in_bin": 1,
        "bin_construct_sample_cnt": len(problem.rows),
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise": True,
        "verbosity": -1,
    }


def _flatten(root: dict[str, Any], output: int) -> _Tree:
    """Each branch comes before its children."""
    branches: list[tuple[int, int, int, int]] = []
    leaves: list[float] = []

    def visit(node: dict[str, Any]) -> tuple[int, int]:
        if "leaf_value" in node:
            leaves.append(node["leaf_value"])
            return ~(len(leaves) - 1), 0
        at = len(branches)
        branches.append((0, 0, 0, 0))
        (left, one), (right, other) = visit(node["left_child"]), visit(node["right_child"])
        branches[at] = (node["split_feature"], int(node["threshold"]), left, right)
        return at, 1 + max(one, other)

    depth = visit(root)[1]
    return _Tree(output, branches, leaves, depth)


def _pruned(column: Column, codes: list[int]) -> tuple[Column, dict[int, int]]:
    """The column with only the thresholds that are tested, and what each code has become."""
    if column.entries.dtype == np.uint8:
        return column, {code: code for code in codes}
    missing_code = int(np.searchsorted(codes, column.missing_code))
    pruned = replace(column, entries=column.entries[codes], missing_code=missing_code)
    return pruned, {code: at for at, code in enumerate(codes)}
