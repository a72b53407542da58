"""Seconds of CPU, the compiler's included, that a stream takes with an empty cache and again.

python benchmarks/first_run.py
"""

import os
import random
import subprocess
import sys
import tempfile

ROWS = 2000
CASES = ("new features", "SRP on numbers", "SRP on mixed kinds")


def make_row(case: str, number: int, chance: random.Random) -> dict[str, object]:
    if case == "new features":
        return {f"word {chance.randrange(2 + number // 10)}": 1.0 for _ in range(5)}
    row: dict[str, object] = {f"{name} level": chance.random() for name in "abcdef"}
    if case == "SRP on mixed kinds":
        row |= {f"{name} mode": chance.choice("xyz") for name in "be"}
        row |= {f"{name} open": chance.random() < 0.5 for name in "ad"}
    return row


def seconds_for(case: str, peer: str) -> float:
    from river.ensemble import SRPClassifier
    from river.tree import HoeffdingTreeClassifier

    from dfdt import DFDTClassifier

    chance = random.Random(1)
    rows = [(make_row(case, number, chance), chance.random() < 0.5) for number in range(ROWS)]
    start = sum(os.times()[:4])
    make_tree = DFDTClassifier if peer == "dfdt" else HoeffdingTreeClassifier
    tree = make_tree(nominal_attributes=["b mode", "e mode"] if "mixed" in case else None)
    model = SRPClassifier(tree, seed=1) if case.startswith("SRP") else tree
    for x, y in rows:
        model.predict_one(x)
        model.learn_one(x, y)
    return sum(os.times()[:4]) - start


def main() -> None:
    print(f"{'':<20}{'first':>8}{'second':>8}{'River':>8}")
    for case in CASES:
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"DFDT_CACHE": cache}
            seconds = [
                subprocess.check_output([sys.executable, __file__, case, peer], env=environment)
                for peer in ("dfdt", "dfdt", "River")
            ]
        print(f"{case:<20}" + "".join(f"{float(each):>8.1f}" for each in seconds), flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(seconds_for(*sys.argv[1:]))
    else:
        main()
