import os
import socket
import sys
import threading
from types import SimpleNamespace

import pytest
import serial
from serial import rfc2217

from dfdt.errors import UserError
from dfdt_host import ports
from dfdt_host.link import LinkLost
from firmware.simulator import Board, small_model

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


@pytest.fixture
def terminal():
    ends = os.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


@pytest.mark.parametrize(
    ("vid", "product", "dtr"),
    [
        (None, None, False),
        (0x10C4, "CP2102", False),
        (0x303A, "USB JTAG/serial debug unit", False),
        (0x303A, "ESP32S3_DEV", True),
        (0x239A, None, True),
    ],
)
def test_opening_never_resets_and_leaves_dtr_on_only_for_tinyusb(
    terminal, monkeypatch, tmp_path, vid, product, dtr
):
    plugged = [
        SimpleNamespace(device=terminal, vid=vid, product=product),
        SimpleNamespace(device="another", vid=0x239A, product=None),
    ]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: plugged)
    (tmp_path / "by-id").symlink_to(terminal)
    lines, history = {"dtr": True, "rts": True}, []  # as the kernel leaves them on opening

    def recorder(line):
        def update(port):
            lines[line] = getattr(port, line)
            history.append((lines["dtr"], lines["rts"]))

        return update

    for line in lines:
        monkeypatch.setattr(serial.Serial, f"_update_{line}_state", recorder(line))
    ports.open_port(str(tmp_path / "by-id"), 115_200).close()
    assert (False, True) not in history
    assert history[-1] == (dtr, False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the flag")
def test_the_driver_is_asked_for_low_latency(terminal, monkeypatch):
    import termios

    flags, async_low_latency = [], 1 << 13

    def ioctl(file, request, argument):
        if request == termios.TIOCSSERIAL:
            flags.append(argument[4])

    monkeypatch.setattr("fcntl.ioctl", ioctl)
    ports.open_port(terminal, 115_200).close()
    assert flags == [async_low_latency]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:serial")
def test_an_rfc_2217_port_opens_and_carries_bytes():
    def echo():
        with server.accept()[0] as peer:
            manager = rfc2217.PortManager(
                serial.serial_for_url("loop://"), SimpleNamespace(write=peer.sendall)
            )
            while received := peer.recv(1024):
                peer.sendall(b"".join(manager.filter(received)))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=echo, daemon=True).start()
        with ports.open_port(f"rfc2217://127.0.0.1:{server.getsockname()[1]}", 115_200) as port:
            port.write(b"x")
            assert any(port.read(1) == b"x" for _ in range(1000))


def test_missing_busy_and_wrong_ports_are_told_apart(terminal, tmp_path):
    (tmp_path / "file").touch()
    causes = {
        str(tmp_path / "absent"): "There is no port",
        terminal: "is in use",
        str(tmp_path / "file"): "did not open as a serial port",
        "nonsense://x": "did not open as a serial port",
    }
    with ports.open_port(terminal, 115_200):
        for url, cause in causes.items():
            with pytest.raises(UserError, match=cause):
                ports.open_port(url, 115_200)


@pytest.mark.parametrize("vid", [0x303A, 0x239A, 0x2341])
def test_a_board_is_found_by_usb_id_if_it_is_the_only_one(monkeypatch, vid):
    plugged = [SimpleNamespace(device="COM1", vid=None)]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: plugged)
    with pytest.raises(UserError, match="No board was found"):
        ports.find_port()
    plugged.append(SimpleNamespace(device="COM7", vid=vid))
    assert ports.find_port() == "COM7"
    plugged.append(SimpleNamespace(device="COM8", vid=0x10C4))
    with pytest.raises(UserError, match="'COM7', 'COM8'"):
        ports.find_port()


def test_a_silent_board_is_told_from_one_that_runs_something_else():
    board = Board(small_model())
    board.stall(60_000)
    board.read(1000)
    with pytest.raises(LinkLost, match=r"is silent.*own USB socket.*--board"):
        board.connect()
    board.say(b"waiting for download")
    with pytest.raises(LinkLost, match="it sent 'waiting for download'"):
        board.connect()
