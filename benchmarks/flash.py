"""The flash that a typical program links, beside emlearn's forest.

    python benchmarks/flash.py [SET ...]

Each program is compiled for a Cortex-M4F with -Os, and the linker drops what is not called. The
figure is all its code and constants, with the model and the compiler's helpers but no start-up
code. The models are those of `device.py --predictions`.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from dfdt.export.library import render_library
from dfdt.export.predict_only import render_predict_only
from dfdt.training.rows import Rows
from dfdt.training.trainer import train
from streams import SUITE, load, print_table

COMPILER = ["arm-none-eabi-gcc", "--specs=picolibc.specs", "-nostartfiles", "-Os"]
CORE = ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
DROP_UNUSED = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections,--entry=run"]
MEMORY = "-Wl,--defsym=__flash_size=0x100000,--defsym=__ram_size=0x40000"

LEARNING = """#include "dfdt.h"
static dfdt_t model;
const void *run(const void *saved, const float *row, dfdt_label_t *label) {
    if (dfdt_load(&model, saved, DFDT_SAVED_BYTES) != DFDT_OK) dfdt_warm_start(&model);
    *label = dfdt_step(&model, row, *label);
    return dfdt_save(&model);
}
"""
PREDICTING = """#include "dfdt.h"
static dfdt_t model;
int32_t run(const float *row) { dfdt_warm_start(&model); return dfdt_predict(&model, row); }
"""
FOREST = """#include <stdint.h>
int32_t forest_predict(const float *, int32_t);
int32_t run(const float *row, int32_t count) { return forest_predict(row, count); }
"""


def linked_bytes(files: dict[str, str], program: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**files, "program.c": program}.items():
            Path(folder, name).write_text(text)
        elf = Path(folder, "elf")
        sources = sorted(Path(folder).glob("*.c"))
        subprocess.run([*COMPILER, *CORE, *DROP_UNUSED, MEMORY, *sources, "-o", elf], check=True)
        sizes = subprocess.check_output(["arm-none-eabi-size", elf], text=True)
    text, data = sizes.splitlines()[1].split()[:2]
    return int(text) + int(data)


def compare(name: str) -> list[str]:
    with np.errstate():  # on import, it makes every floating-point warning an error
        import emlearn

    data = load(name).shuffled()
    cut = len(data.y) * 7 // 10
    x, y = data.x[:cut], data.y[:cut]
    model = train(data.model(), Rows.of(x, y)).model
    forest = RandomForestClassifier(10, max_leaf_nodes=400, random_state=0).fit(x, y)
    code = emlearn.convert(forest, method="inline", dtype="float").save(name="forest")
    programs = [
        (render_library(model, trained=False), LEARNING),
        (render_library(model), LEARNING),
        (render_predict_only(model), PREDICTING),
        ({"forest.c": code}, FOREST),
    ]
    return [f"{linked_bytes(*program):,}" for program in programs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help="default: the suite")
    rows = {name: compare(name) for name in parser.parse_args().sets or SUITE}
    print_table("bytes of flash", ["untrained", "trained", "predict-only", "emlearn"], rows)


if __name__ == "__main__":
    main()
