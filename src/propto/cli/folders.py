"""Finding the notes in a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

lazy from pathspec import GitIgnoreSpec

from propto.cli.settings import Settings
from propto.notes.document import UnreadableError
from propto.notes.files import FORMATS, read_file
from propto.notes.sources import project_root

_RENDERED = ("node_modules", "site-packages", "renv", "_site", "_book", "_build", "_freeze")
_FORMULA = re.compile(r"\$|\\[\[(]|\\begin")

_Rules = tuple[tuple[Path, "GitIgnoreSpec"], ...]
"""Patterns with the folder that they are relative to, the outermost first."""


def find_notes(paths: Sequence[str], settings: Settings, force_exclude: bool) -> list[str]:
    """Named files are kept as given, and so is a folder without notes, to be reported."""
    excluded = _rules(settings.folder, settings.exclude)
    found: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            real = Path(path).resolve()
            root = project_root(real / "notes")
            above = [folder for folder in reversed(real.parents) if folder.is_relative_to(root)]
            rules = tuple(rule for folder in above for rule in _gitignore(folder))
            if _ignores(rules, real, is_folder=True):  # It was asked for by name.
                rules = ()
            found += list(_walk(Path(path), real, root, rules, excluded)) or [path]
        elif not (force_exclude and _ignores(excluded, Path(path).resolve(), is_folder=False)):
            found.append(path)
    return list({os.path.abspath(path): path for path in found}.values())


def _walk(shown: Path, real: Path, root: Path, rules: _Rules, excluded: _Rules) -> Iterator[str]:
    rules += _gitignore(real)
    try:
        entries = sorted(os.scandir(real), key=lambda entry: entry.name)
    except OSError:
        yield str(shown)
        return
    for entry in entries:
        path, is_folder = real / entry.name, entry.is_dir(follow_symlinks=False)
        wanted = entry.name not in _RENDERED if is_folder else path.suffix.lower() in FORMATS
        if not wanted or entry.name.startswith(".") or _ignores(rules + excluded, path, is_folder):
            continue
        if is_folder:
            if not os.path.exists(path / "pyvenv.cfg"):
                yield from _walk(shown / entry.name, path, root, rules, excluded)
        elif os.path.isfile(path) and path.resolve().is_relative_to(root) and not _is_data(path):
            yield str(shown / entry.name)


def _is_data(path: Path) -> bool:
    """Most .txt files in a project are tables and logs; notes among them have a formula."""
    try:
        return path.suffix.lower() == ".txt" and not _FORMULA.search(read_file(path).text)
    except UnreadableError:
        return True


def _gitignore(folder: Path) -> _Rules:
    try:
        return _rules(folder, read_file(folder / ".gitignore").text.splitlines())
    except UnreadableError:
        return ()


def _rules(folder: Path, lines: Sequence[str]) -> _Rules:
    """As in git, a line that is no valid pattern matches nothing."""
    if not lines:
        return ()
    spec = GitIgnoreSpec([])
    for line in lines:
        try:
            spec += GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue
    return ((folder, spec),)


def _ignores(rules: _Rules, path: Path, is_folder: bool) -> bool:
    for folder, spec in reversed(rules):
        if path.is_relative_to(folder):
            match = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder)
            if match.include is not None:
                return match.include
    return False
