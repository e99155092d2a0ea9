"""The manual's examples run as they are printed.

A page's `python` blocks run in order, in one namespace. In a `console` block, each `$ propto`
command must print the lines below it, where `...` stands for anything.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from propto.cli.app import app
from propto.notes import definitions, delimiters, files, layout, macros, parser, scanner, sources
from propto.reading import chains
from propto.verify import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_console(block):
    for command, shown in re.findall(r"^\$ (propto .*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        command, _, target = command.partition(" > ")
        result = CliRunner().invoke(app, shlex.split(command, comments=True)[1:])
        assert result.exit_code in (0, 1), result.stderr
        assert isinstance(result.exception, SystemExit | None)
        if target:
            Path(target.split()[0]).write_text(result.stdout, "utf-8")
        elif shown.strip():
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, result.stdout, flags), result.stdout


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x)], ids=lambda x: x.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    for language, block in blocks(page):
        if language == "python":
            exec(block, namespace)
        else:
            run_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda x: x.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`|\$[^$]*\$", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_states_the_limits_in_force():
    rows = {
        "Size": f"{files.MOST_BYTES // 10**6} MB of text; {files.MOST_NOTEBOOK_BYTES // 10**6} MB",
        "Formulas": f"{scanner.MOST_FORMULAS:,}",
        "Included files": f"{sources.MOST_INPUTS}, nested {sources.DEEPEST_INPUT} deep",
        "Tokens that macros and their definitions take": f"{macros.MOST_FILE_TOKENS:,}",
        "Length": f"{delimiters.LONGEST_FORMULA:,} characters; {definitions.LONGEST_DEFINITION:,}",
        "Tokens that macros produce": f"{macros.MOST_FORMULA_TOKENS:,}",
        "Tokens in one side": f"{chains.MOST_LEXEMES:,}",
        "Nesting": f"{layout.MOST_NESTING}",
        "Digits in a number": f"{parser.MOST_DIGITS}",
        "Terms in a sum or product": f"{limits.MOST_TERMS:,}",
        "Entries in one array": f"{limits.MOST_ENTRIES:,}",
        "Entries computed under sums and integrals": f"{limits.MOST_WORK:,}",
    }
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    for name, limit in rows.items():
        assert re.search(rf"\| {name} \| {limit}[ .]", page), name
