"""Best operating points, error trade-offs and classifier fusion for any number of classes.

The names in `__all__`, `rocfold.sklearn` and `rocfold.dask` are the whole public interface; every
other module is private. The names load when one is first used, so that importing costs nothing.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    from rocfold._public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module, util

        # Asked for a module under this one, as `from rocfold import kernels` does.
        is_private = name.startswith("_") and name != "__all__"
        if not is_private and not util.find_spec(f"rocfold.{name}"):
            public = import_module("rocfold._public")
            for exported in ("__all__", *public.__all__):
                globals()[exported] = getattr(public, exported)
        if name not in globals():
            raise AttributeError(f"module 'rocfold' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
