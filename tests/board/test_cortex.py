"""The library alone on Cortex-M under QEMU, compiled with a user's flags and none of ours."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from firmware.windowed import run_samples, sample_stream, windowed_model
from learner.cases import fitted_model, spoil, stream
from learner.test_generated_c import compile_in, write_library

DRIVER = Path(__file__).with_name("cortex_driver.c")
KINDS = "nnfnnnnc"
# QEMU has no M0+. The micro:bit's M0 has the same instructions, and faults on unaligned access too.
CORES = {
    "m4f": (["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-O2"], ["mps2-an386"]),
    "m0plus": (
        ["-mcpu=cortex-m0plus", "-Os"],
        ["microbit", "-global", "nrf51-soc.sram-size=65536"],
    ),
}
MEMORY = {"__flash": 0, "__flash_size": 0x40000, "__ram": 0x20000000, "__ram_size": 0x10000}
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]


@pytest.fixture(params=list(CORES))
def assert_bit_exact(request, program, tmp_path):
    flags, machine = CORES[request.param]
    compiler = [program("arm-none-eabi-gcc"), "--specs=picolibc.specs", "--oslib=semihost"]
    emulator = [program("qemu-system-arm"), "-M", *machine, "-nographic", "-semihosting"]
    memory = [f"-Wl,--defsym={name}={value}" for name, value in MEMORY.items()]

    def check(model, samples, answers, twin):
        sources = [*write_library(model, tmp_path), DRIVER]
        compile_in(tmp_path, *compiler, *flags, *WARNINGS, *memory, "-I.", *sources, "-o", "elf")
        np.column_stack(samples).astype(np.float32).tofile(tmp_path / "samples")
        command = [*emulator, "-kernel", "elf"]
        subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True, timeout=60)
        results = (tmp_path / "results").read_bytes()
        expected = np.nan_to_num(answers, nan=-1) if model.schema.classes else answers
        assert results[: answers.nbytes] == expected.tobytes()
        assert results[answers.nbytes :] == twin.state()

    return check


@pytest.mark.parametrize("classes", [0, 3])
def test_a_fitted_model_is_bit_exact_with_and_without_labels(classes, assert_bit_exact):
    model = fitted_model(KINDS, classes, ram=16 * 1024)
    x, y = stream(KINDS, classes, 2000, seed=1)
    x = spoil(x, y)[0]
    y[:300] = y[1800:] = np.nan
    twin = model.copy()
    assert_bit_exact(model, (x, y, np.zeros(len(y))), twin.run(x, y), twin)
    assert twin.stats().splits > model.stats().splits


def test_windows_and_their_answers_are_bit_exact(assert_bit_exact):
    twin, samples = windowed_model(), sample_stream(1324)
    answers, ends = run_samples(twin, *samples)
    assert len(ends) == 76
    assert_bit_exact(windowed_model(), samples, answers, twin)
