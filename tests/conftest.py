import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from rocfold.cli.main import main

os.environ["MPLBACKEND"] = "agg"
# On a slow machine, lines of progress would come among the messages that tests compare.
os.environ["ROCFOLD_PROGRESS"] = "0"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))


@pytest.fixture
def run(capsys):
    """Run the command in this process."""

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return command


@pytest.fixture
def write(tmp_path):
    def file(text, name="scores.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return file
