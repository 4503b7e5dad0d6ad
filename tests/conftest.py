import gzip
import json
import os
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of outside test data. `.ci/run` makes it required."""
    if not SHARED_DATA.is_dir():
        if os.environ.get("METAMORPHQ_REQUIRE_DATA"):
            pytest.fail(f"{SHARED_DATA} is missing")
        pytest.skip("no shared data beside the checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def shared_cases(shared_data):
    def load(name):
        opener = gzip.open if name.endswith(".gz") else open
        with opener(shared_data / name, "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return load
