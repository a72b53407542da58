"""Runs a build with no board: a host build as a process, a bare image under QEMU."""
# mypy: disable-error-code="import-untyped"

import io
import operator
import os
import select
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import IO, cast

from dfdt.build import Build, programs
from dfdt.build.targets import BARE, HOST
from dfdt.errors import UserError
from dfdt.files import write_atomically
from dfdt_host.pipes import Pipes

_FLASH_BYTES = 4 << 20
_SECTOR_BYTES = 4096
_LONGEST_REST_SECONDS = 0.005
_BOOT_SECONDS = 5
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # Windows has no sessions


@contextmanager
def emulate(
    build: Build, flash: Path | None = None, qemu_options: Sequence[str] = ()
) -> Iterator[str | Pipes]:
    """Yield, for `open_port`, the running board's serial port. Leaving the block cuts its power.

    The board's flash is the file `flash`, which keeps its checkpoints for another run. With none,
    the board is a new one.
    """
    if build.bare and sys.platform == "win32":
        raise UserError("An emulated chip needs a pty, which Windows lacks. Run it under WSL.")
    if build.target != HOST and not build.bare:
        raise UserError(
            "An Arduino build can't be emulated. Build with --bare "
            f"({' and '.join(BARE)}), or with --target host."
        )
    size = flash.stat().st_size if flash and flash.exists() else 0
    if size % (_FLASH_BYTES if build.bare else _SECTOR_BYTES):
        raise UserError(
            f"{flash} is not the flash of such a board, and would be overwritten. Name a new file."
        )
    with tempfile.TemporaryDirectory(prefix="dfdt-") as scratch:
        flash = flash or Path(scratch, "flash.bin")
        board = _chip(build, flash, qemu_options) if build.bare else _virtual_board(build, flash)
        with board as port:
            yield port


@contextmanager
def _running(
    command: Sequence[str | Path], folder: Path
) -> Iterator[tuple[subprocess.Popen[bytes], io.BufferedReader]]:
    """Yield a process and its output. It must end when its input does, so as never to outlive us.

    It has a session of its own, so that after Ctrl-C there is still a board to take leave of.
    """
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=pipe,
        stdout=pipe,
        bufsize=0,
        start_new_session=True,
        creationflags=_OWN_GROUP,
    ) as process:
        yield process, io.BufferedReader(cast(io.RawIOBase, process.stdout))


@contextmanager
def _virtual_board(build: Build, flash: Path) -> Iterator[Pipes]:
    failure = UserError(f"The virtual board {build.image} did not start. Build it again.")
    with ExitStack() as stack:
        try:
            board, output = stack.enter_context(
                _running([build.image, flash.resolve()], build.project)
            )
        except OSError as error:
            raise failure from error
        stack.callback(board.kill)
        line = Pipes(cast(IO[bytes], board.stdin), cast(IO[bytes], output.raw))
        if not line.wait(_BOOT_SECONDS):
            raise failure
        yield line


@contextmanager
def _chip(build: Build, flash: Path, qemu_options: Sequence[str]) -> Iterator[str]:
    import tty

    bare = BARE[build.target]
    programs.require([bare.emulator], f"--emulate for {build.target}")
    _write_image(build, flash)
    command = [
        bare.emulator.name,
        *bare.emulator_options,
        *("-nodefaults", "-display", "none", "-semihosting"),
        *("-device", "loader,file=rom.elf,cpu-num=0"),
        *qemu_options,
    ]
    with ExitStack() as stack:
        # The host's end stays open here too, so that hosts can come and go.
        uart, host_end = os.openpty()
        stack.callback(os.close, uart)
        stack.callback(os.close, host_end)
        tty.setraw(host_end)
        os.set_blocking(uart, False)
        peripherals = _Peripherals(uart, stack.enter_context(flash.open("r+b")).fileno())
        qemu, requests = stack.enter_context(_running(command, build.elf.parent))
        if not requests.peek(1):
            raise UserError(
                f"{bare.emulator.name} could not start the firmware. It says why above."
            )
        serving = threading.Thread(target=peripherals.serve, args=(requests, qemu.stdin))
        serving.start()
        try:
            yield os.ttyname(host_end)
        finally:
            qemu.kill()
            serving.join()
            if peripherals.fault:  # It explains whatever else went wrong in the block.
                raise UserError(f"{peripherals.fault} Its code is in {build.elf}.")


def _write_image(build: Build, flash: Path) -> None:
    """As `toolchain flash` does, leave the rest of the flash as it is."""
    from esptool.targets import CHIP_DEFS

    content = bytearray(flash.read_bytes() if flash.exists() else b"").ljust(_FLASH_BYTES, b"\xff")
    image = build.image.read_bytes()
    start = CHIP_DEFS[build.target].BOOTLOADER_FLASH_OFFSET
    content[start : start + len(image)] = image
    write_atomically(flash, bytes(content))


class _Request(IntEnum):
    """What the stand-in ROM, firmware/ports/bare/rom/rom.c, asks for."""

    UART = 0
    FLASH_READ = 1
    FLASH_WRITE = 2
    FLASH_ERASE = 3
    FAULT = 4
    MISUSE = 5


class _Peripherals:
    """The UART and the NOR flash of an emulated chip."""

    _HEADER = struct.Struct("<4I")

    def __init__(self, uart: int, flash: int) -> None:
        self._uart = uart
        self._flash = flash
        self.fault: str | None = None

    def serve(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        """Answer until the emulator has gone."""
        with suppress(BrokenPipeError):
            while len(header := requests.read(self._HEADER.size)) == self._HEADER.size:
                kind, first, second, size = self._HEADER.unpack(header)
                answers.write(self._answer(kind, first, second, requests.read(size)))

    def _answer(self, kind: int, first: int, second: int, data: bytes) -> bytes:
        match kind:
            case _Request.UART:
                return self._exchange(data, room=first, wait=bool(second))
            case _Request.FLASH_READ:
                return os.pread(self._flash, second, first)
            case _Request.FLASH_WRITE:
                old = os.pread(self._flash, len(data), first)
                os.pwrite(self._flash, bytes(map(operator.and_, old, data)), first)
            case _Request.FLASH_ERASE:
                os.pwrite(self._flash, b"\xff" * second, first)
            case _Request.FAULT:
                self._crash(f"exception {first} at {second:#010x}")
            case _Request.MISUSE:
                self._crash(f"the ROM can't take {second:,} bytes of flash at {first:#x} in a call")
        return b""

    def _crash(self, cause: str) -> None:
        self.fault = f"The firmware crashed: {cause}."
        self._send(f"{self.fault}\r\n".encode())

    def _exchange(self, data: bytes, room: int, wait: bool) -> bytes:
        self._send(data)
        began = time.monotonic()
        listening = [self._uart] if room else []
        ready, _, _ = select.select(listening, [], [], _LONGEST_REST_SECONDS if wait else 0)
        received = os.read(self._uart, room) if ready else b""
        microseconds = round((time.monotonic() - began) * 1e6)
        return struct.pack("<2I", len(received), min(microseconds, 1_000_000)) + received

    def _send(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # As on a wire, what nobody reads is lost.
            os.write(self._uart, data)
