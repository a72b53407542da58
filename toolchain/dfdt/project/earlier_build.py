"""The model that an earlier build left, which is kept for as long as its data is unchanged.

A board goes on from its checkpoint only if its new firmware starts from the same model, and
fitting again on another machine, or with other libraries, need not give the same bytes.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from dfdt.data import Table
from dfdt.errors import UserError
from dfdt.files import write_atomically
from dfdt.model import Model, saved
from dfdt.project.windowing import sample_batches


class EarlierBuild:
    def __init__(self, model_file: Path) -> None:
        self.model_file = model_file
        self._stamp = model_file.with_name(f".{model_file.name}.source")
        self._content = model_file.read_bytes() if model_file.is_file() else b""
        self._source = b""

    def model_for(self, blank: Model, table: Table, in_order: bool) -> Model | None:
        """Its model, if that came from these rows and options."""
        self._source = _digest(blank, table, in_order)
        if self._stamp.is_file():
            is_same = self._stamp.read_bytes() == self._stamp_for(self._content)
            return Model.from_bytes(self._content) if is_same else None
        # Version 1 left no stamp, but what it learned can be learned again to the byte.
        with suppress(UserError):
            model = Model.from_bytes(self._content) if self._content else None
            if model and _is_version_1_of(model, blank) and _learned_in_order(model, table):
                return model
        return None

    def was_replaced(self) -> bool:
        """Whether the file now holds a model that starts from another state."""
        now = self.model_file.read_bytes()
        with suppress(UserError):
            return _state_in(self._content) != _state_in(now)
        return False

    def stamp(self) -> None:
        """Note where the model that is now in the file came from."""
        write_atomically(self._stamp, self._stamp_for(self.model_file.read_bytes()))

    def _stamp_for(self, content: bytes) -> bytes:
        return hashlib.sha256(self._source + content).hexdigest().encode()


def _state_in(content: bytes) -> bytes:
    return saved.as_version(saved.unpack_file(content)[0])


def _choices(model: Model, **settings: object) -> str:
    algorithm, overrides = model.settings.algorithm, {**model.settings.overrides, **settings}
    return json.dumps([model.schema.to_json(), algorithm, overrides, model.ram], sort_keys=True)


def _is_version_1_of(model: Model, blank: Model) -> bool:
    """Such a model opens with its advisers switched off, where its preset now has them."""
    return _choices(model) in (_choices(blank), _choices(blank, advisers=False))


def _digest(blank: Model, table: Table, in_order: bool) -> bytes:
    """It does not depend on where the batches end."""
    features, labels, groups, windows = (hashlib.sha256() for _ in range(4))
    for x, y, sides, restarts in sample_batches(table):
        features.update(x.data)
        labels.update(y.data)
        groups.update(sides["group"].data)
        if blank.settings.window:
            windows.update(restarts.data)
    rows = features.digest() + labels.digest() + groups.digest() + windows.digest()
    return hashlib.sha256(f"{_choices(blank)}{in_order}".encode() + rows).digest()


def _learned_in_order(model: Model, table: Table) -> bool:
    if model.stats().rows_seen != table.rows:
        return False
    again = Model.from_description(model.description())
    for x, y in table.batches():
        again.run(x, y)
    return again.state() == model.state()
