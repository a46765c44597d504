"""The machine code that is kept on disk. Whatever is wrong with it costs only a compilation.

Numba's own cache raises an error for a file that it cannot read or write, on every run, and
would execute damaged code. It has no public way to change that, so its classes are extended.
"""

import functools
import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from numba.core import caching, serialize


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """One kernel's cache, in the place where Numba would keep it."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        # The names differ from Numba's own, since it could not read these files.
        name = f"checked.{self._impl.filename_base}"
        # Numba would notice a change to the kernel's own file alone, and not to one that it calls.
        source_stamp = (self._impl.locator.get_source_stamp(), _digest_of_kernels())
        self._cache_file = _CheckedFiles(self.cache_path, name, source_stamp)

    def load_overload(self, signature: object, target_context: object) -> object:
        """Return the code for these types of argument, or None if it must be compiled."""
        try:
            return super().load_overload(signature, target_context)
        except Exception:
            # A damaged pickle can raise anything. An empty index lets the new code be saved.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        """Keep the code if that is possible. The disk may be full, or the index beyond repair."""
        with suppress(Exception):
            super().save_overload(signature, compiled)


@functools.cache
def _digest_of_kernels() -> bytes:
    """Return a digest of the source of all the kernels."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Numba's index and data files, with a checksum in each data file."""

    def save(self, key: object, code: object) -> None:
        content = serialize.dumps((self._identity(key), code))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: object) -> object:
        saved = super().load(key)
        if saved is None:
            return None
        checksum, content = saved
        if hashlib.sha256(content).digest() != checksum:
            return None
        identity, code = pickle.loads(content)
        # The index is written first, so after a failed write it points to some older code.
        return code if identity == self._identity(key) else None

    def _identity(self, key: object) -> tuple[object, ...]:
        return self._version, self._source_stamp, key
