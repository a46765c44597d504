"""Kernels work whatever has happened to their cache, and without the compiler."""

import json
import os
import shutil
import subprocess
import sys

import numba
import pytest

import kernel_tour
from rocfold.kernels.jit import kernel
from samples import ABANDONS, allows


def doubled(number):
    return 2 * number


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A folder that holds the code of `doubled` for whole numbers."""
    folder = tmp_path / "cache"
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(folder))
    assert is_compiled_anew(21)
    return folder


def is_compiled_anew(number):
    """Call the kernel as a new process would, with nothing of it in memory."""
    fresh = kernel(doubled)
    assert fresh(number) == 2 * number
    return not fresh.stats.cache_hits


def with_a_flipped_bit(content):
    # In a data file this is within the machine code, so the file can still be unpickled.
    place = len(content) // 8
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeros": lambda content: bytes(len(content)),
    "reversed": lambda content: content[::-1],
}


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        *((suffix, damage) for suffix in ("nbi", "nbc") for damage in DAMAGE.values()),
        ("nbc", with_a_flipped_bit),
    ],
    ids=[*(f"{part}-{name}" for part in ("index", "data") for name in DAMAGE), "data-bit"],
)
def test_a_damaged_file_is_compiled_again_and_replaced(cache, suffix, damage):
    (path,) = cache.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert is_compiled_anew(21)
    assert not is_compiled_anew(21)


def test_code_for_other_types_is_not_run(cache):
    assert is_compiled_anew(0.25)
    for_whole_numbers, for_floats = sorted(cache.rglob("*.nbc"))
    shutil.copy(for_whole_numbers, for_floats)
    assert is_compiled_anew(0.25)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_cannot_be_read_or_written_costs_only_time(cache, suffix):
    # Permissions would not stop root, but a folder in the file's place does.
    (path,) = cache.rglob(f"*.{suffix}")
    path.unlink()
    path.mkdir()
    assert is_compiled_anew(21)


def test_a_cache_folder_that_is_lost_costs_only_time(cache):
    fresh = kernel(doubled)
    shutil.rmtree(cache)
    cache.touch()
    assert fresh(21) == 42


@allows(ABANDONS)
def test_the_answers_are_the_same_without_the_compiler():
    process = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", kernel_tour.__file__],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout) == pytest.approx(kernel_tour.answers())
