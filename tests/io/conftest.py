import pytest

import shapemetric


@pytest.fixture
def read_text(tmp_path):
    """Save text under a name and read it."""

    def read(name, text, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return shapemetric.read(tmp_path / name, **options)

    return read
