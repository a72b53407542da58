"""Which C compiler is used."""

import sys

import pytest

from dfdt.codegen.native import compiler
from dfdt.errors import UserError


@pytest.fixture
def only_zig(tmp_path, monkeypatch):
    (tmp_path / "ziglang.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)


def test_zig_serves_until_a_compiler_is_on_the_path(only_zig, tmp_path):
    assert compiler()[:4] == [sys.executable, "-m", "ziglang", "cc"]
    (tmp_path / "gcc").touch(0o755)
    assert compiler() == ["gcc"]


def test_zig_does_not_stand_in_for_a_compiler_that_was_named(only_zig, monkeypatch):
    monkeypatch.setenv("CC", "absent-cc")
    with pytest.raises(UserError, match="absent-cc"):
        compiler()


def test_with_no_compiler_the_message_names_the_extra(only_zig, monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(UserError, match=r"pip install ziglang.*dfdt\[compiler\]"):
        compiler()
