"""What YAML front matter, or a tool's file of settings, says about macros."""

__lazy_modules__ = ["yaml"]  # in this form, since the fuzzer runs this package on Python 3.14

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

from propto.notes.definitions import macro_of
from propto.notes.macros import Macro, Parameter
from propto.notes.tokens import tokenize

FRONT_MATTER = re.compile(
    r"\s{0,9}---[ \r]*\n(?=[\w#\"'])(.{0,50000}?\n)(?:---|\.\.\.)[ \r]*$", re.S | re.M
)
_MACRO_KEYS = ("macros", "Macros", "math", "latex_macros")
_HEADER_KEYS = ("in_header", "before_body", "include-in-header", "include-before-body")

_Keys = tuple[str, ...]


@dataclass(frozen=True)
class Metadata:
    macros: dict[str, Macro] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    """Values that may hold definitions in LaTeX."""
    files: list[str] = field(default_factory=list)
    """The files that the tool puts before the notes."""


def read_metadata(text: str) -> Metadata:
    """YAML that cannot be parsed says nothing."""
    found = Metadata()
    if not re.search(r"\\|header|body|[mM]acros|math:", text):
        return found
    with suppress(yaml.YAMLError, RecursionError):
        for keys, value in _entries(yaml.load(text, yaml.BaseLoader), (), set()):
            if _names_a_macro(keys) and (macro := _macro(value)):
                found.macros["\\" + keys[-1].lstrip("\\")] = macro
            elif isinstance(value, str):
                found.texts.append(value)
                if any(key in _HEADER_KEYS for key in keys) and "\n" not in value:
                    found.files.append(value)
    return found


def _names_a_macro(keys: _Keys) -> bool:
    return len(keys) > 1 and keys[-2] in _MACRO_KEYS


def _macro(value: object) -> Macro | None:
    """MyST has `macro: body`; MathJax has `[body, count, default]`."""
    match value:
        case str(body) | {"macro": str(body)} | [str(body)] | [str(body), _]:
            return macro_of(body)
        case [str(body), _, str(default)]:
            optional = Parameter("[", "]", tokenize(default))
            return macro_of(body, (optional, *macro_of(body).parameters[1:]))
    return None


def _entries(node: object, keys: _Keys, seen: set[int]) -> Iterator[tuple[_Keys, object]]:
    """Each value with the keys that lead to it. An alias is visited once."""
    # Python shares strings of one character, which are not aliases.
    if id(node) in seen and not (isinstance(node, str) and len(node) < 2):
        return
    seen.add(id(node))
    if isinstance(node, str) or _names_a_macro(keys):
        yield keys, node
    elif isinstance(node, dict):
        for key, value in node.items():
            yield from _entries(value, (*keys, str(key)), seen)
    elif isinstance(node, list):
        for value in node:
            yield from _entries(value, keys, seen)
