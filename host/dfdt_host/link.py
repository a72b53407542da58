"""Requests that the board carries out once each and in order, over a line that loses some."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Protocol

from dfdt.errors import UserError
from dfdt.text import quoted
from dfdt_host.framing import Splitter, frame
from dfdt_host.protocol import (
    NUMBER,
    REPLY_HEADER,
    REQUEST_HEADER,
    VERSION,
    WINDOW,
    Ask,
    Hello,
    Packet,
    Request,
    Result,
)

PATIENCE_SECONDS = 10.0
_RETRY_SECONDS = 0.25
_QUIET_SECONDS = 1.0
# A board is deaf while it writes a checkpoint. Slow flash takes 0.4 s to erase 4 KiB.
_SLOWEST_FLASH_BYTES_PER_SECOND = 10_000
_SEQUENCES = 1 << 16

_SOCKET_ADVICE = (
    "If the cable is in the chip's own USB socket, build without --bare, and for an S2 name your "
    "board with --board; or use the UART socket."
)
_REFUSALS: dict[int, str] = {
    Result.WRONG_MODE: "The board heard nothing for 5 seconds and went back to its own work. "
    "Try again.",
    Result.FLASH_FAILED: "The board could not write a checkpoint to its flash. Check its power "
    "supply, and flash the whole build again so that it has its checkpoint partition.",
    Result.MODEL_REFUSED: "The board refused the model as damaged and kept its own. Try again.",
    Result.ROW_FORGOTTEN: "The board had forgotten that row before its label came. Sample less "
    "often, or label rows in sensors.cpp.",
    Result.ALREADY_LABELLED: "That row already has a label.",
}


class Port(Protocol):
    @property
    def in_waiting(self) -> int: ...
    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...
    def close(self) -> None: ...


class Clock(Protocol):
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class LinkLost(UserError):
    """The board was reset, unplugged or silent. Greet it again before asking for more."""


class Refused(UserError):
    def __init__(self, result: int) -> None:
        other = "The board did not understand a request. Build and flash its firmware again."
        super().__init__(_REFUSALS.get(result, other))
        self.result = result


class Link:
    """`on_text` gets the board's lines of text, and `on_report` the packets it sends unasked."""

    def __init__(self, open_port: Callable[[], Port], clock: Clock = time) -> None:
        self.clock = clock
        self.on_text: Callable[[str], None] = lambda line: None
        self.on_report: Callable[[bytes], None] = lambda packet: None
        self.retries = 0
        self._open_port = open_port
        self._port: Port | None = None
        self._splitter = Splitter()
        self._heard_at = clock.monotonic()
        self._last_line = ""
        self._patience = PATIENCE_SECONDS
        self._sequence = 0
        self._token = _new_token()

    def close(self) -> None:
        if self._port:
            with suppress(OSError):
                self._port.close()
        self._port = None

    def greet(self, patience: float = PATIENCE_SECONDS) -> Hello:
        """Open the port if it is closed, and start a session. Earlier requests are given up."""
        self._port = self._port or self._open_port()
        self._last_line, self._patience = "", patience
        # Both stay the same until the board answers, so a second try changes nothing there.
        self._sequence = self._token % _SEQUENCES
        answer = self.call(Ask.HELLO, NUMBER.pack(self._token))
        self._token = _new_token()
        if not answer.startswith(NUMBER.pack(VERSION)):
            raise UserError(
                "The board speaks another version of the protocol. Pull its model with the release "
                "of dfdt that built it, then build and flash it with this one."
            )
        hello = Hello.parse(answer)
        self._patience = PATIENCE_SECONDS + hello.image_bytes / _SLOWEST_FLASH_BYTES_PER_SECOND
        return hello

    def call(self, kind: Ask, data: bytes = b"") -> bytes:
        (reply,) = self.exchange([Request(kind, data)])
        return reply

    def exchange(self, requests: Iterable[Request]) -> Iterator[bytes]:
        """Yield each request's reply, with a window of requests under way. Read it to its end."""
        unsent = iter(requests)
        under_way: dict[int, bytes] = {}
        answered: dict[int, tuple[int, bytes]] = {}
        refusal = None
        while True:
            fresh = dict(map(self._number, islice(unsent, WINDOW - len(under_way))))
            under_way |= fresh
            if not under_way:
                break
            self._write(b"".join(fresh.values()))
            self._await_oldest(under_way, answered)
            while (oldest := next(iter(under_way), -1)) in answered:
                del under_way[oldest]
                result, data = answered.pop(oldest)
                if result != Result.OK and not refusal:
                    refusal, unsent = Refused(result), iter(())
                if not refusal:
                    yield data
        if refusal:
            raise refusal

    def listen(self) -> list[tuple[int, int, bytes]]:
        """Wait a moment for the board. Returns the replies that came: sequence, result and data."""
        with self._working_port() as port:
            received = port.read(port.in_waiting or 1)
        found = self._splitter.feed(received)
        if received:
            self._heard_at = self.clock.monotonic()
        elif self.clock.monotonic() - self._heard_at > _QUIET_SECONDS:
            found += self._splitter.flush()
        replies = []
        for item in found:
            if isinstance(item, str):
                self._last_line = item
                self.on_text(item)
            elif item[0] != Packet.REPLY:
                self.on_report(item)
            elif len(item) >= REPLY_HEADER.size:
                _, sequence, result = REPLY_HEADER.unpack_from(item)
                replies.append((sequence, result, item[REPLY_HEADER.size :]))
        return replies

    def _number(self, request: Request) -> tuple[int, bytes]:
        sequence, self._sequence = self._sequence, (self._sequence + 1) % _SEQUENCES
        return sequence, frame(REQUEST_HEADER.pack(request.kind, sequence) + request.data)

    def _await_oldest(
        self, under_way: dict[int, bytes], answered: dict[int, tuple[int, bytes]]
    ) -> None:
        oldest, newest = next(iter(under_way)), next(reversed(under_way))
        retry_at, tries = self.clock.monotonic() + _RETRY_SECONDS, 0
        while True:
            # The line keeps its order: once the newest is answered, the rest are lost, not late.
            drained = False
            for sequence, result, data in self.listen():
                if sequence not in under_way:
                    continue
                if result == Result.NO_SESSION:
                    raise LinkLost("The board was reset. Check its power supply, and try again.")
                if result != Result.OUT_OF_ORDER:
                    answered[sequence] = result, data
                drained |= sequence == newest
            if oldest in answered:
                return
            if drained or self.clock.monotonic() >= retry_at:
                # Counting tries, not time, forgives a computer that was asleep.
                tries += 1
                if tries * _RETRY_SECONDS > self._patience:
                    raise LinkLost(self._explain_silence())
                missing = [sequence for sequence in under_way if sequence not in answered]
                self._write(b"".join(under_way[sequence] for sequence in missing))
                self.retries += len(missing)
                newest, retry_at = missing[-1], self.clock.monotonic() + _RETRY_SECONDS

    def _write(self, frames: bytes) -> None:
        if frames:
            with self._working_port() as port:
                port.write(frames)

    @contextmanager
    def _working_port(self) -> Iterator[Port]:
        assert self._port, "greet first"
        try:
            yield self._port
        except OSError as error:
            self.close()
            raise LinkLost(f"The port stopped working: {error}. Check the cable.") from error

    def _explain_silence(self) -> str:
        for line in self._splitter.flush():
            self._last_line = line
            self.on_text(line)
        if self._last_line:
            return (
                f"The board does not answer, though it sent {quoted(self._last_line)}. Check that "
                "it runs a dfdt firmware (`toolchain flash`), and that --baud matches it. "
                + _SOCKET_ADVICE
            )
        return (
            "The board is silent. Check --port, press its reset button, and see that it runs a "
            "dfdt firmware (`toolchain flash`). " + _SOCKET_ADVICE
        )


def _new_token() -> int:
    return random.SystemRandom().randrange(1, 1 << 32)
