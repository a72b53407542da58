"""PlatformIO's build script for bare firmware, and for the ROM that stands in under an emulator."""

import re
import subprocess
import sys
from pathlib import Path

from esptool.targets import CHIP_DEFS
from SCons.Environment import Base as Environment
from SCons.Node import Node
from SCons.Script import Action, AlwaysBuild, Default, DefaultEnvironment

# Clang 22 does not know the ESP32 by name. Its mul32high is left out, as QEMU has no core with both
# that and an FPU. So is loop: with the loop buffer on, as the ROM leaves it, those instructions can
# fault (Xtensa erratum 572).
ESP32_FEATURES = (
    "density fp bool sext nsa mul16 mul32 div32 minmax clamps coprocessor timers3 windowed"
)
ESP32C3_FLAGS = ["-march=rv32imc", "-misa-spec=2.2", "-mabi=ilp32"]


def place_literals(assembly: bytes) -> bytes:
    """LLVM leaves literals among the code, misaligned and repeated.

    Addresses go to a section of their function's, which the linker can drop. Numbers are shared.
    """
    numbers: dict[bytes, bytes] = {}

    def place(literal: re.Match[bytes]) -> bytes:
        name, function, value = literal[1], literal[2], literal[3].strip()
        is_number = re.fullmatch(rb"-?\d+", value)
        if is_number and numbers.setdefault(value, name) != name:
            return b"\t.set %b, %b" % (name, numbers[value])
        section = b".literal" + (b".numbers" if is_number else function)
        pushed = b'\t.pushsection %b,"ax",@progbits\n\t.p2align 2\n' % section
        return pushed + b"%b: .long %b\n\t.popsection" % (name, value)

    assembly = assembly.replace(b".literal_position", b"")
    return re.sub(rb"^\s*\.literal (([\w.]+?)_\d+), (.*)", place, assembly, flags=re.MULTILINE)


# GNU as picks these 2-byte forms by itself; LLVM's assembler has to be told.
NARROW_FORMS = {
    rb"\tor\t(a\d+), (a\d+), \2\b": rb"\tmov.n\t\1, \2",
    rb"\tadd\t": rb"\tadd.n\t",
    rb"\t(addi)(\ta\d+, a\d+, (-1|[1-9]|1[0-5]))\b": rb"\t\1.n\2",
    rb"\t(movi)(\ta\d+, (-[12]?\d|[1-8]?\d|9[0-5]))\b": rb"\t\1.n\2",
    rb"\t([ls]32i)(\ta\d+, a\d+, ([1-5]?\d|60))\b": rb"\t\1.n\2",
}


def narrow(assembly: bytes) -> bytes:
    for wide, short in NARROW_FORMS.items():
        assembly = re.sub(wide, short, assembly)
    return assembly


def compile_for_xtensa(target: list[Node], source: list[Node], env: Environment) -> int:
    """Write the assembly beside the object."""
    listing = Path(str(target[0])).with_suffix(".s")
    [words] = env.subst_list("$CC -S $CFLAGS $CCFLAGS $_CCCOMCOM", target=target, source=source)
    command = [*map(str, words), "-o", str(listing), str(source[0])]
    result = subprocess.run(command, capture_output=True)
    note = b""
    # Clang 22 can't compile a choice of two float constants, as in `on ? 1.0f : 0.0f`, once its
    # combiner has made a table of them. Code made without the combiner is slower.
    if b"error in backend: Cannot select" in result.stderr:
        result = subprocess.run([*command, "-mllvm", "-combiner-disabled"], capture_output=True)
        note = b"# Compiled without the combiner.\n"
    sys.stderr.write(result.stderr.decode(errors="replace"))
    if result.returncode == 0:
        listing.write_bytes(narrow(place_literals(listing.read_bytes())) + note)
    return result.returncode


def use_xtensa_tools(env: Environment) -> None:
    # With no C library for this target, clang would search the host's headers.
    env.Append(CCFLAGS=["-nostdlibinc", "-fomit-frame-pointer", "-fno-crash-diagnostics"])
    for feature in ESP32_FEATURES.split():
        env.Append(CCFLAGS=["-Xclang=-target-feature", f"-Xclang=+{feature}"])
    assemble = "llvm-mc-22 -triple=xtensa -mcpu=esp32 -filetype=obj -o $TARGET"
    env.Replace(
        CC="clang-22 --target=xtensa-none-elf -fno-addrsig",
        CCCOM=[
            Action(compile_for_xtensa, None, varlist=["CC", "CFLAGS", "CCFLAGS", "_CCCOMCOM"]),
            assemble + " ${TARGET.base}.s",
        ],
        ASCOM=assemble + " $SOURCES",
        LINK="xtensa-lx106-elf-ld --no-relax -z noexecstack",
        LINKCOM="$LINK --gc-sections $SCRIPTS -o $TARGET $SOURCES",
    )


def use_riscv_tools(env: Environment) -> None:
    env.Replace(
        CC=" ".join(["riscv64-unknown-elf-gcc", *ESP32C3_FLAGS]),
        ASCOM="$CC -c -o $TARGET $SOURCES",
        LINKCOM="$CC -nostdlib -Wl,--gc-sections $SCRIPTS -o $TARGET $SOURCES -lgcc",
    )
    env.Append(CCFLAGS=["-save-temps=obj", "-fno-tree-loop-distribute-patterns"])


def compile_all(env: Environment, folder: str, *patterns: str) -> list[Node]:
    sources = sorted(path for pattern in patterns for path in Path().glob(pattern))
    return [env.Object(f"$BUILD_DIR/{folder}/{source}.o", f"#{source}") for source in sources]


def link(env: Environment, name: str, objects: list[Node], memory: str) -> Node:
    scripts = [memory, "bare/sections.ld"]
    options = " ".join(f"-T {script}" for script in scripts)
    program = env.Program(f"$BUILD_DIR/{name}.elf", objects, SCRIPTS=options)
    env.Depends(program, [f"#{script}" for script in scripts])
    return program


def esptool(*arguments: object) -> int:
    return subprocess.call([sys.executable, "-m", "esptool", "--chip", chip, *map(str, arguments)])


def make_image(target: list[Node], source: list[Node], env: Environment) -> int:
    flash = ["--flash-mode", "dio", "--flash-freq", "40m", "--flash-size", "4MB"]
    return esptool("elf2image", *flash, "--output", target[0], source[0])


def upload(target: list[Node], source: list[Node], env: Environment) -> int:
    port = ["--port", env["UPLOAD_PORT"]] if env.get("UPLOAD_PORT") else []
    speed = ["--baud", env.get("UPLOAD_SPEED") or 460800]
    return esptool(*port, *speed, "write-flash", CHIP_DEFS[chip].BOOTLOADER_FLASH_OFFSET, source[0])


env = DefaultEnvironment()
chip = env.GetProjectOption("custom_chip")
{"esp32": use_xtensa_tools, "esp32c3": use_riscv_tools}[chip](env)
env.Append(
    CCFLAGS=["-ffreestanding", "-ffunction-sections", "-fdata-sections", "-Wall", "-Wextra"],
    CFLAGS=["-std=c99", "-g1"],
    CPPPATH=["#src", "#bare", f"#bare/{chip}", "#bare/runtime"],
)
env.ProcessFlags(env.get("BUILD_FLAGS"))

rom_objects = compile_all(env, "rom", f"bare/rom/{chip}.s", "bare/rom/*.c", "bare/runtime/*.c")
rom = link(env, "rom", rom_objects, "bare/rom/memory.ld")

env = env.Clone()
env.Append(CCFLAGS=["-fstack-usage"])
objects = compile_all(env, "app", "src/**/*.c", "bare/*.c", f"bare/{chip}/*.c", "bare/runtime/*.c")
elf = link(env, "firmware", objects, f"bare/{chip}/memory.ld")
image = env.Command("$BUILD_DIR/firmware.bin", elf, Action(make_image, "Making $TARGET"))

Default(image, rom)
AlwaysBuild(env.Alias("upload", image, Action(upload, "Uploading $SOURCE")))
