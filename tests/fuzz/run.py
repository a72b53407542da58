"""Fuzz one of our parsers for some minutes. Needs clang-22, and atheris for ARFF.

PYTHONPATH=tests python tests/fuzz/run.py frames|state|arff [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from dfdt.export.library import render_library
from firmware.simulator import compile_firmware, small_model
from fuzz.arff_target import SAMPLES
from learner.cases import fitted_model, model_of, stream

HERE = Path(__file__).resolve().parent
SANITIZE = [
    "-g",
    "-fsanitize=fuzzer,address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
]


def frames(folder):
    os.environ["CC"] = "clang-22"
    target = HERE.parent / "firmware" / "fuzz.c"
    yield [compile_firmware(small_model(ram=4096), folder, *SANITIZE, "-DLIBFUZZER", target)], []


def state(folder):
    models = {
        "fitted": fitted_model("nfnc", 3, 4096),
        "fitted-number": fitted_model("nfnc", 0, 4096),
    }
    for algorithm, classes, ram in [
        ("dfdt-edge", 3, 2560),
        ("dfdt-gte", 3, 2048),
        ("hybrid-forest", 0, 4096),
    ]:
        model = model_of("nfnc", classes, algorithm, ram, grace_period=10, tau=1)
        model.run(*stream("nfnc", classes, 5000))
        models[algorithm] = model
    for program, model in models.items():
        files = render_library(model)
        for name, text in files.items():
            (folder / name).write_text(text)
        sources = [name for name in files if name.endswith(".c")]
        command = [
            "clang-22",
            "-O1",
            *SANITIZE,
            "-I.",
            *sources,
            HERE / "saved_state.c",
            "-o",
            program,
        ]
        subprocess.run(command, cwd=folder, check=True)
        yield [folder / program, f"-max_len={model.plan.saved_bytes}"], [model.state()]


def arff(folder):
    yield [sys.executable, HERE / "arff_target.py"], SAMPLES


def main(name, seconds="600"):
    with tempfile.TemporaryDirectory() as folder:
        targets = list({"frames": frames, "state": state, "arff": arff}[name](Path(folder)))
        for command, seeds in targets:
            corpus = Path(tempfile.mkdtemp(dir=folder))
            for number, seed in enumerate(seeds):
                (corpus / str(number)).write_bytes(seed)
            limits = [f"-max_total_time={int(seconds) // len(targets)}", "-timeout=10"]
            subprocess.run([*command, *limits, corpus], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
