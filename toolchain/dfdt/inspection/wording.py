"""Questions, answers and verdicts in the user's own names. No phrase holds a control character."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dfdt.inspection.parts import Branch, Leaf, Question
from dfdt.schema import Feature, Kind, Schema, Vocabulary
from dfdt.text import counted, printable

_MOST_CATEGORIES = 4
VERDICTS = {
    "split_by_gap": "split by gap: the gap has reached epsilon",
    "split_by_tie": "split by tie: the gap is under epsilon, but epsilon is under tau",
    "deferred": "deferred: the gap is under epsilon, and epsilon is not under tau",
    "held_as_worthless": "held back as worthless: too little evidence, or one class dominates",
    "held_by_c3": "held back by rule C3: the leaf's entropy is low beside the other leaves'",
    "held_by_c4": "held back by rule C4: the leaf's entropy is low beside earlier attempts'",
    "held_by_c5": "held back by rule C5: the best merit is low beside earlier attempts'",
    "held_by_c6": "held back by rule C6: the leaf's rows are few beside earlier attempts'",
    "held_for_room": "held back for room: the nodes are all in use, and none could be freed",
}


def exact(number: float) -> str:
    """The fewest digits that read back as the same float32."""
    return str(np.float32(number)).removesuffix(".0")


def rounded(number: float) -> str:
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e12 else f"{number:.5g}"


def answer(schema: Schema, code: float) -> str:
    if math.isnan(code):
        return "no prediction"
    return printable(schema.classes.name(int(code))) if schema.classes else rounded(code)


def value(feature: Feature, cell: float) -> str:
    if math.isnan(cell):
        return "missing"
    return printable(feature.categories.name(int(cell))) if feature.categories else exact(cell)


def claim(question: Question, holds: bool = True, briefly: bool = False) -> str:
    """What follows the feature's name: "> 3.2", "is not low"."""
    feature, threshold = question.feature, question.threshold
    verb = "is" if holds else "is not"
    if threshold is None:
        is_named = question.category is not None and not question.asks_if_missing
        return f"{verb} {value(feature, (question.category or 0) if is_named else math.nan)}"
    # A weak tree reads flags and category codes as numbers.
    if feature.kind is Kind.FLAG and 0 <= threshold < 1:
        return f"is {int(holds)}"
    if feature.categories and 0 <= threshold < feature.categories.capacity:
        return f"{'is not' if holds else 'is'} {_first_names(feature.categories, threshold)}"
    return f"{'>' if holds else '<='} {(rounded if briefly else exact)(threshold)}"


def _first_names(categories: Vocabulary, up_to: float) -> str:
    count = int(up_to) + 1
    names = [printable(categories.name(code)) for code in range(min(count, _MOST_CATEGORIES))]
    if count > _MOST_CATEGORIES:
        return f"one of ({names[0]}, ..., {printable(categories.name(count - 1))})"
    return names[0] if count == 1 else f"one of ({', '.join(names)})"


def statement(question: Question, holds: bool = True) -> str:
    return f"{printable(question.feature.name)} {claim(question, holds)}"


def condition(branch: Branch, is_yes: bool) -> str:
    """What is true of the rows on one side of a branch."""
    takes_missing = is_yes == branch.missing_is_yes and branch.question.threshold is not None
    return statement(branch.question, is_yes) + (", or missing" if takes_missing else "")


def gist(schema: Schema, answers: Sequence[float]) -> str:
    """What several leaves say, taken together."""
    if not schema.classes:
        return f"{rounded(min(answers))} to {rounded(max(answers))}"
    counts = Counter(answers)
    commonest, count = counts.most_common(1)[0]
    if 2 * count <= len(answers):
        return f"{len(counts):,} classes"
    return f"{'all' if len(counts) == 1 else 'mostly'} {answer(schema, commonest)}"


def standing(leaf: Leaf) -> str:
    """What a leaf remembers, and whether it can still split."""
    remarks = [] if leaf.is_active else ["inactive"]
    if leaf.rows is not None:
        share = "" if leaf.agreement is None else f"{leaf.agreement:.0%} of "
        remarks.insert(0, share + counted(round(leaf.rows), "row"))
    return ", ".join(remarks)
