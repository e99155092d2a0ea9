from pathlib import Path

import pytest
from typer.testing import CliRunner

from propto.cli.app import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty repository."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def write(run):
    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def example():
    return (Path(__file__).parents[2] / "examples" / "precision.md").read_text("utf-8")
