"""Where plans and compiled libraries are kept between runs, and under what names."""

import hashlib
import os
import platform
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import platformdirs

from dfdt.errors import UserError, is_out_of_memory
from dfdt.files import TEMPLATES, write_atomically

T = TypeVar("T")

_GENERATORS = ("forest", "layout", "native", "plan", "render", "shape", "templating")


def cache_folder() -> Path:
    return Path(os.environ.get("DFDT_CACHE") or platformdirs.user_cache_path("dfdt"))


def place_of(configuration: object, suffix: str) -> Path:
    key = hashlib.sha256(_machine_and_sources() + repr(configuration).encode()).hexdigest()
    return cache_folder() / f"{key[:32]}{suffix}"


def cached(
    configuration: object, suffix: str, make: Callable[[Path], None], read: Callable[[Path], T]
) -> T:
    """`make` must write atomically, so that any number of processes can race here."""
    path = place_of(configuration, suffix)
    # Loading a damaged library can kill the process, so no file is read before it is checked.
    digest = path.with_name(f"{path.name}.sha256")
    with suppress(Exception):  # whatever is wrong, making the file again is the cure
        if digest.read_bytes() == _digest_of(path):
            return read(path)
    try:
        make(path)
        write_atomically(digest, _digest_of(path))
    except OSError as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        raise UserError(
            f"The cache in {path.parent} can't be written: {error.strerror}. "
            "Name another folder in $DFDT_CACHE."
        ) from None
    return read(path)


def _digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@cache
def _machine_and_sources() -> bytes:
    """A cache can be shared by machines with other vector units, and by other releases."""
    digest = hashlib.sha256(platform.machine().encode())
    digest.update(repr(np.show_config("dicts").get("SIMD Extensions")).encode())
    generators = [Path(__file__).with_name(f"{name}.py") for name in _GENERATORS]
    for path in sorted([*TEMPLATES.rglob("*.[ch].j2"), *generators]):
        digest.update(path.read_bytes())
    return digest.digest()
