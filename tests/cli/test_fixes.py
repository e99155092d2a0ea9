import errno
import json
import os
from pathlib import Path

import pytest

SLIP, REPAIRED = r"b + \sum_i", r"b + \frac{1}{2}\sum_i"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_only_the_slip_changes(run, write, example, encoding):
    text = "Café\r\n\r\n" + example.replace("\n", "\r\n")
    path = write("a.md", text.encode(encoding))
    path.chmod(0o640)
    result = run("check", "--fix")
    assert (result.exit_code, result.stderr) == (0, "Applied 1 repair.\n")
    assert path.read_bytes() == text.replace(SLIP, REPAIRED).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640
    assert run("check", "--fix").stderr == ""


@pytest.mark.parametrize("as_lines", [True, False])
def test_a_notebook_keeps_its_layout(run, write, example, as_lines):
    def notebook(text):
        text = '😀 "é"\n\n' + text
        cells = [
            {"cell_type": "markdown", "source": "First"},
            {"cell_type": "code", "source": [SLIP], "execution_count": 1.50},
            {"source": text.splitlines(True) if as_lines else text, "cell_type": "markdown"},
        ]
        return json.dumps({"cells": cells}, indent=3)

    path = write("a.ipynb", notebook(example))
    assert "+++ a.ipynb:cell 3" in run("check", "--diff").stdout
    run("check", "--fix")
    assert path.read_text() == notebook(example.replace(SLIP, REPAIRED))


def test_diff_writes_nothing(run, write, example):
    path = write("a.md", example)
    result = run("check", "--diff")
    changed = [line for line in result.stdout.splitlines()[2:] if line[0] in "+-"]
    assert changed[1][1:] == changed[0][1:].replace(SLIP, REPAIRED)
    assert (result.exit_code, path.read_text()) == (1, example)


def test_text_from_a_macro_is_left_alone(run, write, example):
    rate = r"b + \sum_i (y_i - \mu)^2"
    text = rf"\newcommand{{\rate}}{{{rate}}}" + "\n" + example.replace(rate, r"\rate")
    path = write("a.md", text)
    assert (run("check", "--fix").exit_code, path.read_text()) == (1, text)


def test_a_file_that_cannot_be_written_is_still_reported(run, write, example, monkeypatch):
    write("a.md", example)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    result = run("check", "--fix")
    assert (result.exit_code, result.stderr) == (2, "error: a.md was not fixed: it is read-only\n")
    assert "1 wrong" in result.stdout


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_loses_nothing(run, write, example, monkeypatch, fault):
    def fail(_):
        raise fault

    path = write("a.md", example)
    monkeypatch.setattr(os, "fsync", fail)
    assert run("check", "--fix").exit_code != 0
    assert path.read_text() == example
    assert sorted(x.name for x in Path().iterdir()) == [".git", "a.md"]
