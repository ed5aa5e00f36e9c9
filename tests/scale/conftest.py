import pytest

from binrules.data.database import counter, file_relation, sample
from binrules.data.readers import decompression, formats
from tests.engines import engine, engine_named

__all__ = ["engine", "engine_named"]


@pytest.fixture
def low_limits(monkeypatch):
    """So that a few thousand rows count as very many."""
    monkeypatch.setattr(counter, "MOST_VALUES", 1_000)
    monkeypatch.setattr(sample, "MOST_OUTCOME_ROWS", 2_000)


@pytest.fixture
def as_large(monkeypatch):
    """Calls a function while every file counts as large, and comes in many batches."""

    def call(function):
        with monkeypatch.context() as patch:
            patch.setattr(formats, "LARGE_BYTES", 0)
            patch.setattr(formats, "LARGE_CELLS", 0)
            patch.setattr(decompression, "BLOCK_BYTES", 2**14)
            patch.setattr(formats, "BATCH_CELLS", 2_000)
            patch.setattr(file_relation, "SCANNED_CELLS", 3_000)
            patch.setattr(file_relation, "MOST_COLUMNS_SCANNED", 8)
            return function()

    return call
