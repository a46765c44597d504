"""Formats that rocfold knows and does not read, each with the line that converts it."""

import re
from pathlib import Path

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError

_WITH_PANDAS = "in Python: import pandas; pandas.{}({{source}}).to_csv({{csv}}, index=False)"
_UNPACK = "by unpacking it; of packed files, only .gz is read"

# For the endings of a name, the format and how to convert it.
_CONVERSIONS = {
    ".rda .rdata": ("an R workspace", "in R: write.csv(get(load({source})[1]), {csv})"),
    ".rds": ("an R object", "in R: write.csv(readRDS({source}), {csv})"),
    ".mat": ("a MATLAB file", "in MATLAB: writetable(struct2table(load({source})), {csv})"),
    ".sav .zsav": ("an SPSS file", _WITH_PANDAS.format("read_spss")),
    ".dta": ("a Stata file", _WITH_PANDAS.format("read_stata")),
    ".sas7bdat .xpt": ("a SAS file", _WITH_PANDAS.format("read_sas")),
    ".h5 .hdf5 .hdf": ("an HDF5 file", _WITH_PANDAS.format("read_hdf")),
    ".orc": ("an ORC file", _WITH_PANDAS.format("read_orc")),
    ".pkl .pickle": (
        "a pickle, which can run any code",
        "if you trust it, in Python: import pandas; "
        "pandas.DataFrame(pandas.read_pickle({source})).to_csv({csv}, index=False)",
    ),
    ".pt .pth": (
        "a PyTorch file",
        "in Python: import numpy, torch; numpy.save({npy}, torch.load({source}).numpy(force=True))",
    ),
    ".avro": (
        "an Avro file",
        "in Python: import polars; polars.read_avro({source}).write_csv({csv})",
    ),
    ".arff": ("a Weka data file", "in R: write.csv(foreign::read.arff({source}), {csv})"),
    ".sqlite .sqlite3 .db": (
        "a database",
        "with its table's name: sqlite3 -header -csv {source} 'SELECT * FROM name' > {csv}",
    ),
    ".zip .7z .rar .tar .tgz .bz2 .xz .zst": ("a packed file", _UNPACK),
}
_BY_SUFFIX = {suffix: way for suffixes, way in _CONVERSIONS.items() for suffix in suffixes.split()}
# These are text, so nothing else would show that they are no table.
TEXT_SUFFIXES = (".arff",)

_ADDRESS = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def unread_format_error(path: Path) -> InputError | None:
    """Return the error for a file whose ending is that of a known format, or else None."""
    if path.suffix.lower() not in _BY_SUFFIX:
        return None
    name, conversion = _BY_SUFFIX[path.suffix.lower()]
    line = conversion.format(
        source=repr(path.as_posix()),
        csv=repr(path.with_suffix(".csv").as_posix()),
        npy=repr(path.with_suffix(".npy").as_posix()),
    )
    return InputError(f"{path} is {name}, and rocfold does not read those. Convert it {line}")


def refuse_address(path: PathLike) -> None:
    """Raise an error for a web or storage address, which is never fetched."""
    address = _ADDRESS.match(str(path))
    if address is not None:
        raise InputError(
            f"{path} is an address ({address[1]}), and rocfold reads only local files. "
            "Download it, and name the copy."
        )
