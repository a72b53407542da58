import os
import subprocess
import sys

# Calls in every order, with more rows waiting than there are tickets.
SCRIPT = """
import pickle, random
from dfdt import DFDTClassifier
from dfdt import DFDTRegressor

random.seed(0)
for model in DFDTClassifier(classes=range(4)), DFDTRegressor():
    model.learn_one({"a": 1.0, "on": True, "site": "x"}, 0)
    values = {
        "a": [0, 1.5, -1, 1e300, float("inf"), float("nan"), None, "2.5"],
        "on": [True, False, None],
        "site": ["x", "y", None],
        **{f"absent {n}": [None] for n in range(4)},
    }
    taught = 1
    for at in range(12_000):
        names = random.sample(list(values), random.randrange(len(values) + 1))
        x = {name: random.choice(values[name]) for name in names}
        if random.random() < (0.1 if at // 3000 % 2 else 0.6):
            model.learn_one(x, random.randrange(4), w=random.choice([1, 0.01, 1e9]))
            taught += 1
        else:
            random.choice([model.predict_one, getattr(model, "predict_proba_one", len)])(x)
        if at % 2500 == 0:
            model.predict_many([x] * 3)
            model = pickle.loads(pickle.dumps(model))
    print(model.model_.check(), model.model_.stats().rows_learned == taught)
"""


def test_any_order_of_calls_is_safe_under_the_sanitizers(tmp_path, program, require):
    gcc = program("gcc")
    runtime = subprocess.check_output([gcc, "-print-file-name=libasan.so"], text=True).strip()
    require(os.sep in runtime, "gcc's AddressSanitizer")
    environment = os.environ | {
        "CC": f"{gcc} -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all",
        "DFDT_CACHE": str(tmp_path),
        "LD_PRELOAD": runtime,
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
    }
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "True True\n" * 2, result.stderr
