"""Macros that stand outside the notes: included files, a parent file, a project's settings."""

import os
import re
from pathlib import Path

from propto.notes.definitions import DEFINITION, define_at
from propto.notes.document import UnreadableError
from propto.notes.files import format_of, read_file
from propto.notes.macros import Macros
from propto.notes.metadata import FRONT_MATTER, read_metadata
from propto.notes.packages import package, usual

DEEPEST_INPUT = 16
MOST_INPUTS = 500

INCLUSION = (
    r"\\(?P<loader>input|include|subfile|usepackage|RequirePackage|documentclass|LoadClass)"
    r"(?![A-Za-z])\s*(?:\[(?P<options>[^\[\]]{0,400})\]\s*)?"
    r"(?:\{(?P<names>[^{}]{1,400})\}|(?P<bare>[\w./-]{1,200}))"
    r"|\\(?:sub)?import\*?\{(?P<folder>[^{}]{0,200})\}\{(?P<imported>[^{}]{1,200})\}"
    r"|\{(?:\{<|%)\s*include(?:_relative)?\s+[\"']?(?P<included>[^\s\"'>%]{1,200})[^\n}]{0,200}\}\}?"
)
_SOURCE = re.compile(rf"\\[\\%]|(?P<definition>{DEFINITION})|(?P<inclusion>{INCLUSION})|%[^\n]*")
_MAGIC_ROOT = re.compile(r"%\s*!\s*TeX\s+root\s*=\s*([^\n]{1,200})", re.IGNORECASE)
_SUFFIXES = {"usepackage": ".sty", "RequirePackage": ".sty"} | dict.fromkeys(
    ("documentclass", "LoadClass"), ".cls"
)
_SETTINGS = (
    "_quarto.yml",
    "_quarto.yaml",
    "_metadata.yml",
    "myst.yml",
    "_config.yml",
    "_output.yml",
)


def project_root(path: Path) -> Path:
    """The file's repository, else the working folder if it holds the file, else its own folder."""
    folder = path.absolute().parent.resolve()
    repository = next((p for p in (folder, *folder.parents) if (p / ".git").exists()), None)
    return repository or (Path.cwd() if folder.is_relative_to(Path.cwd()) else folder)


class Sources:
    """Collects the macros of one document. Text without a path reads no file."""

    def __init__(self, path: Path | None = None) -> None:
        self.macros = Macros()
        self.macros.table.update(usual())
        self._path = path.absolute().parent.resolve() / path.name if path else None
        self._root = project_root(path) if path else None
        self._folders = [self._path.parent] if self._path else []
        """Where names are looked for: the folder of each file that is being read."""
        self._seen = {self._path}
        self._mentions = 0
        self._in_parent = False
        self._reached = False
        """Whether a parent file has come to the point at which it includes the document."""

    @property
    def included(self) -> tuple[Path, ...]:
        return tuple(sorted(path for path in self._seen if path and path != self._path))

    def inherit(self, text: str) -> None:
        """Reads what the document's tool would read before it."""
        if self._path is None or self._root is None:
            return
        folders = [p for p in self._path.parents if p.is_relative_to(self._root)]
        if format_of(self._path) == "latex":
            if parent := self._parent(self._path, text, folders):
                self._in_parent = True
                self._read(parent)
                self._in_parent = self._reached = False
                self._folders.append(parent.parent)
        else:
            for folder in reversed(folders):
                for name in _SETTINGS:
                    self._read(folder / name)
            if self._path.suffix.lower() == ".rmd":
                self._read(self._path.with_name("index.Rmd"))

    def include(self, match: re.Match[str]) -> None:
        """Follows a match of `INCLUSION`."""
        suffix = _SUFFIXES.get(match["loader"], ".tex")
        names = match["names"] or match["bare"] or match["included"]
        for name in (names or os.path.join(match["folder"], match["imported"])).split(","):
            name = name.strip()
            if suffix == ".sty":
                self.macros.table.update(package(name))
            self._mentions += 1
            if self._mentions > 10 * MOST_INPUTS:
                raise UnreadableError(f"it names more than {10 * MOST_INPUTS:,} files to include")
            self.read_first(name + suffix, name, "_includes/" + name)

    def settings(self, text: str) -> None:
        """Reads YAML front matter or a file of settings."""
        self._gather(text)
        metadata = read_metadata(text)
        for value in metadata.texts:
            self._gather(value)
        for name in metadata.files:
            self.read_first(name)
        self.macros.table.update(metadata.macros)

    def read_first(self, *names: str) -> None:
        """Of these names, the first that is a file in the project."""
        folders = [*self._folders, self._root] if self._root else []
        paths = (self._inside(folder / name.lstrip("/")) for folder in folders for name in names)
        if found := next(filter(None, paths), None):
            self._read(found)

    def _gather(self, text: str) -> None:
        position = 0
        while not self._reached and (match := _SOURCE.search(text, position)):
            position = match.end()
            if match["definition"]:
                position = define_at(self.macros, text, match.start())
            elif match["inclusion"]:
                self.include(match)

    def _inside(self, path: Path) -> Path | None:
        """The real file, if it lies in the project: notes may come from anyone."""
        if self._root is None or "\0" in str(path):
            return None
        real = Path(os.path.realpath(path))
        return real if real.is_relative_to(self._root) and os.path.isfile(real) else None

    def _text(self, path: Path) -> str:
        try:
            return read_file(path).text if self._inside(path) else ""
        except UnreadableError:
            return ""

    def _read(self, path: Path) -> None:
        real = self._inside(path)
        if real is None or real in self._seen:
            self._reached |= self._in_parent and real == self._path
            return
        if len(self._folders) > DEEPEST_INPUT + 1:
            raise UnreadableError(f"its files include one another more than {DEEPEST_INPUT} deep")
        if len(self._seen) > MOST_INPUTS:
            raise UnreadableError(f"it includes more than {MOST_INPUTS} files")
        self._seen.add(real)
        self._folders.append(real.parent)
        text = self._text(real)
        if real.suffix in (".yml", ".yaml"):
            self.settings(text)
        else:
            if header := FRONT_MATTER.match(text):
                self.settings(header[1])
            self._gather(text)
        self._folders.pop()

    def _parent(self, path: Path, text: str, folders: list[Path]) -> Path | None:
        named = _MAGIC_ROOT.search(text) or re.search(r"class\[([^\]\n]{1,200})\]\{subfiles", text)
        if named:
            return self._inside(path.parent / (named[1].strip().removesuffix(".tex") + ".tex"))
        if "\\documentclass" in text:
            return None
        mention = re.compile(
            rf"(?:input|include|import\S*?)\s*\{{([^{{}}]*/)?{re.escape(path.stem)}[.}}]"
        )
        for folder in folders[:3]:
            for candidate in sorted(folder.glob("*.tex"))[:MOST_INPUTS]:
                other = self._text(candidate) if candidate != path else ""
                if "\\documentclass" in other and mention.search(other):
                    return candidate
        return None
