"""Expanding the author's macros in a stream of tokens."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from propto.notes.conditionals import CONDITIONALS
from propto.notes.document import Token, UnreadableError
from propto.notes.stream import MacroError, Stream

MOST_FORMULA_TOKENS = 20_000
"""How many tokens macros may produce in one formula."""
MOST_FILE_TOKENS = 2_000_000
"""How many tokens macros and their definitions may take in one file."""
_MOST_ALIASES = 3

_TYPESETTING = frozenset(
    f"\\{name}" for name in ("@", "csname", "expandafter", "mathpalette", "ooalign", "setbox")
)
"""A definition that uses these draws a symbol or builds other macros, and is not followed."""


@dataclass(frozen=True)
class Parameter:
    opener: str = ""
    """The bracket of an optional argument, or the `*` of a flag."""
    closer: str = ""
    """What ends the argument, if it is not one token or group."""
    default: tuple[Token, ...] | None = None


@dataclass(frozen=True)
class Macro:
    body: tuple[Token, ...]
    parameters: tuple[Parameter, ...] = ()
    primitive: bool = False
    r"""Whether the body is a command's built-in meaning, saved by `\let`."""
    presumed: bool = False
    """Whether it is only the usual meaning of a command that the notes have not defined."""

    @cached_property
    def words(self) -> Counter[str]:
        """How often each token stands in the body."""
        return Counter(token.text for token in self.body)


class Macros:
    """The macros in force, and how much work the file may still spend on them."""

    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self._allowance = MOST_FILE_TOKENS

    def define(self, name: str, macro: Macro) -> None:
        if _TYPESETTING.isdisjoint(macro.words):
            self.table[name] = macro

    def meaning(self, name: str) -> Macro | None:
        """The macro of this name, or the one for which it is just another name."""
        macro = self.table.get(name)
        for _ in range(_MOST_ALIASES):
            if not macro or macro.parameters or macro.primitive or len(macro.body) != 1:
                break
            macro = self.table.get(macro.body[0].text, macro)
        return macro

    def spend(self, tokens: int) -> None:
        self._allowance -= tokens
        if self._allowance < 0:
            raise UnreadableError(f"its macros take more than {MOST_FILE_TOKENS:,} tokens")

    def expand(self, stream: Stream) -> Iterator[Token]:
        """Lazily, so that a definition in the stream takes effect for what follows it."""
        produced = 0
        while stream.peek():
            token = stream.take()
            macro = self.table.get(token.text)
            if token.text in CONDITIONALS:
                replacement = CONDITIONALS[token.text](stream)
                self.spend(len(replacement))
            elif macro is None:
                yield token
                continue
            elif macro.primitive:
                yield token._replace(text=macro.body[0].text, from_macro=True)
                continue
            elif token.text in macro.words:
                raise MacroError(f"{token.text} is defined in terms of itself")
            else:
                replacement = self.apply(macro, token, stream)
            stream.push(replacement)
            produced += len(replacement) + 1
            if produced > MOST_FORMULA_TOKENS:
                raise MacroError(f"{token.text} expands to over {MOST_FORMULA_TOKENS:,} tokens")

    def apply(self, macro: Macro, use: Token, stream: Stream) -> tuple[Token, ...]:
        """One level of expansion. Arguments keep their places in the source."""
        stream.end = use.end
        arguments = [_argument(parameter, stream) for parameter in macro.parameters]
        start, end = use.start, stream.end
        result: list[Token] = []
        for token in macro.body:
            number = int(token.text[1]) if token.text[0] == "#" and token.text[1:] else 0
            if not 0 < number <= len(arguments):
                result.append(Token(token.text, start, end, token.spaced, True))
                continue
            given = arguments[number - 1]
            if given is None or macro.words[token.text] > 1:
                # An edit to an argument that is used twice would change both places.
                given = macro.parameters[number - 1].default if given is None else given
                given = tuple(Token(x.text, start, end, x.spaced, True) for x in given or ())
            result.extend(given)
            if len(result) > MOST_FORMULA_TOKENS:
                break
        self.spend(len(result) + len(macro.body) + 1)
        if result:
            result[0] = result[0]._replace(spaced=use.spaced)
        return tuple(result)


def _argument(parameter: Parameter, stream: Stream) -> tuple[Token, ...] | None:
    if not parameter.opener:
        return stream.until(parameter.closer) if parameter.closer else stream.argument()
    if stream.peek() != parameter.opener:
        return None
    flag = stream.take()
    return stream.until(parameter.closer, parameter.opener) if parameter.closer else (flag,)
