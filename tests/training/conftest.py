import pytest
from accelerate import Accelerator


@pytest.fixture
def logged_losses(monkeypatch):
    """Receives the loss terms of each training step."""
    steps = []
    monkeypatch.setattr(Accelerator, "log", lambda accelerator, terms, step: steps.append(terms))
    return steps
