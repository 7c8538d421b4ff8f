import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")

# Data that other people own, so it is not in the repository.
SHARED = Path(os.environ.get("SHAPEMETRIC_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder that holds the real data sets (data/) and files (files/)."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real data sets: set SHAPEMETRIC_SHARED to their folder")
    return SHARED
