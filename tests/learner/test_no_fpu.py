"""The arithmetic for chips with no FPU, against this computer's FPU."""

import subprocess
from pathlib import Path

from learner.cases import model_of
from learner.test_generated_c import SANITIZE, STRICT, compile_in, write_library

CHECK = Path(__file__).with_name("no_fpu_check.c")


def test_every_operation_gives_the_fpus_bits(tmp_path, program):
    write_library(model_of("n", algorithm="vfdt"), tmp_path)
    flags = [*STRICT, *SANITIZE, "-ffunction-sections", "-Wl,--gc-sections", "-I."]
    compile_in(tmp_path, program("clang-22"), *flags, CHECK, "dfdt_start.c", "-lm", "-o", "check")
    result = subprocess.run([tmp_path / "check", "1000000"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
