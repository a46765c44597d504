"""Importing Matplotlib, whatever back end the environment names."""

import os
import sys
import threading
from contextlib import suppress

_environment_lock = threading.Lock()


def load_matplotlib() -> None:
    """Import Matplotlib, and leave `MPLBACKEND` unheeded if it names a back end that is missing.

    Jupyter names its own to every program that it starts, even one installed elsewhere. A plain
    import would then fail, although a page needs no back end.
    """
    with _environment_lock:
        if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
            return
        backend = os.environ.pop("MPLBACKEND")
        try:
            import matplotlib
        finally:
            os.environ["MPLBACKEND"] = backend
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
