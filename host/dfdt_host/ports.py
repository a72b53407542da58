"""Finding a board's serial port, and opening it without resetting the board."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress

import serial
from serial.tools import list_ports

from dfdt.build.installed import Finding
from dfdt.errors import UserError
from dfdt.text import listing
from dfdt_host.pipes import Pipes

_BRIDGE_VENDORS = {0x10C4, 0x1A86, 0x0403}  # Silicon Labs, WCH, FTDI
# The ids that a chip's own USB goes by: Espressif, Adafruit, Arduino, Seeed, SparkFun, DFRobot.
_NATIVE_VENDORS = {0x303A, 0x239A, 0x2341, 0x2886, 0x1B4F, 0x3343}
_USB_VENDORS = _BRIDGE_VENDORS | _NATIVE_VENDORS
_READ_SECONDS = 0.02
_WRITE_SECONDS = 5


class PortError(UserError):
    """The port is not there, or will not open."""


class PortBusy(PortError):
    """Another program has the port, and may be talking to a board."""


def find_port() -> str:
    boards = sorted(port.device for port in list_ports.comports() if port.vid in _USB_VENDORS)
    if not boards:
        raise PortError(
            "No board was found on USB. Plug one in with a data cable, name its port with --port, "
            "or use --emulate."
        )
    if len(boards) > 1:
        raise PortError(f"There are several boards: {listing(boards)}. Choose one with --port.")
    return boards[0]


def open_port(url: str | Pipes, baud: int) -> serial.Serial | Pipes:
    if isinstance(url, Pipes):
        url.reset_input_buffer()  # as opening a serial port does
        return url
    write_seconds = None if url.lower().startswith("rfc2217:") else _WRITE_SECONDS  # it takes none
    try:
        port = serial.serial_for_url(
            url, baud, timeout=_READ_SECONDS, write_timeout=write_seconds, exclusive=True
        )
    except Exception as error:  # pyserial lets termios.error and others through
        raise _explain(url, error) from error
    # A board is held in reset while RTS is on and DTR is off. Opening turns both on. Asked to open
    # with both off, pyserial would drop DTR first, and so may a driver when the port is closed.
    needs_dtr = _may_be_tinyusb(port.port or url)
    with suppress(OSError):  # a pseudo-terminal has no such lines
        port.rts = False
        port.dtr = needs_dtr
    # An FTDI bridge holds answers for 16 ms, longer than the window lasts. Only Linux can be asked
    # to shorten that, and not for every port.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


def _may_be_tinyusb(name: str) -> bool:
    """TinyUSB sends nothing while DTR is off. Through a bridge or the chip's USB-JTAG unit, DTR
    would hold BOOT down. That unit can share its ids with TinyUSB, but not its name."""
    return any(
        port.vid in _NATIVE_VENDORS and "JTAG" not in (port.product or "")
        for port in list_ports.comports()
        if _canonical(port.device) == _canonical(name)
    )


def _canonical(name: str) -> str:
    # macOS has two names for each port.
    return os.path.normcase(os.path.realpath(name)).replace("/dev/tty.", "/dev/cu.")


def _explain(url: str, error: Exception) -> PortError:
    # On Windows, pyserial gives the cause only as text, and a busy port as a forbidden one.
    code = getattr(error, "errno", None)
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return PortError(
            f"There is no port {url}. Plug the board in, or leave out --port to look for it."
        )
    if code in {errno.EBUSY, errno.EAGAIN} or "PermissionError" in str(error):
        return PortBusy(f"{url} is in use. Close the monitor or other program that has it open.")
    if code == errno.EACCES:
        return PortError(
            f"You may not open {url}. Join its group (often dialout or uucp), and log in again."
        )
    return PortError(f"{url} did not open as a serial port: {error}. Check --port and --baud.")


def port_findings() -> Iterator[Finding]:
    try:
        port = find_port()
    except PortError as error:
        yield Finding("one board on USB", False, str(error))
        return
    yield Finding("one board on USB", True, port)
    if os.name == "posix" and not os.access(port, os.R_OK | os.W_OK):
        remedy = "sudo usermod -aG dialout $USER, then log in again"
        yield Finding("permission to open it", False, remedy)
