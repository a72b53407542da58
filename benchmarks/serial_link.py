"""How much of a serial line's rate carries rows: python benchmarks/serial_link.py

The virtual board is reached through a line that is slowed, in real time, to a baud rate, and that
delays the board's answers as a USB bridge does. The peer is the line itself: 100% is a row's bytes
back to back, with no framing and no pause.
"""

import tempfile
import time
from collections import deque
from pathlib import Path

from dfdt.build import build_project
from dfdt.data.synthetic import sensor_schema, sensor_stream
from dfdt.model import Model
from dfdt.settings import DEFAULT_ALGORITHM, settings_for
from dfdt_host.device import Device
from dfdt_host.emulator import emulate
from dfdt_host.link import Link, Port
from dfdt_host.pipes import Pipes
from dfdt_host.ports import open_port
from dfdt_host.protocol import Mode

BAUD = 115_200
BYTES_PER_SECOND = BAUD / 10
LATENCIES = (0.001, 0.004, 0.008, 0.016)
ROWS = 1500


class Wire:
    """One direction of the line."""

    def __init__(self, latency: float) -> None:
        self._latency, self._free_at = latency, 0.0
        self._travelling: deque[tuple[float, int]] = deque()

    def put(self, data: bytes) -> None:
        self._free_at = max(self._free_at, time.monotonic())
        for byte in data:
            self._free_at += 1 / BYTES_PER_SECOND
            self._travelling.append((self._free_at + self._latency, byte))

    def take(self) -> bytes:
        arrived = bytearray()
        while self._travelling and self._travelling[0][0] <= time.monotonic():
            arrived.append(self._travelling.popleft()[1])
        return bytes(arrived)


class SlowPort:
    in_waiting = 0

    def __init__(self, port: Port, latency: float) -> None:
        self._port, self._out, self._back = port, Wire(0), Wire(latency)
        self.write, self.close = self._out.put, port.close

    def read(self, size: int) -> bytes:
        time.sleep(0.0002)
        self._port.write(self._out.take())
        self._back.put(self._port.read(self._port.in_waiting))
        return self._back.take()


def share_of_line(name: str | Pipes, latency: float) -> float:
    link = Link(lambda: SlowPort(open_port(name, BAUD), latency))
    device = Device(link)
    device.enter(Mode.HELD)
    rows = device.codec.pack_rows(*sensor_stream(ROWS))
    began = time.monotonic()
    list(device.send_rows(rows))
    seconds = time.monotonic() - began
    link.close()
    return len(rows) / seconds / BYTES_PER_SECOND


def main() -> None:
    model = Model(sensor_schema(), settings_for(DEFAULT_ALGORITHM, {}))
    with (
        tempfile.TemporaryDirectory() as folder,
        emulate(build_project(model, "host", Path(folder))) as name,
    ):
        print(f"latency  rows' share of {BAUD:,} baud")
        for latency in LATENCIES:
            print(f"{latency * 1000:4.0f} ms  {share_of_line(name, latency):.1%}")


if __name__ == "__main__":
    main()
