"""Expanding the author's macros in a stream of tokens."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from propto.notes.document import Token, UnreadableError
from propto.notes.tokens import TRANSIENT

MOST_FORMULA_TOKENS = 20_000
"""How many tokens macros may produce in one formula."""
MOST_FILE_TOKENS = 2_000_000
"""How many tokens macros and their definitions may take in one file."""

_CONDITIONALS = {
    f"\\If{test}{branches}": (test != "NoValue", branches)
    for test in ("Value", "NoValue", "Boolean")
    for branches in ("TF", "T", "F")
}
"""xparse's tests of an optional argument: whether each wants it given, and its branches."""


class MacroError(ValueError):
    """A macro that cannot be defined or expanded; it costs one formula."""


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


class Stream:
    """Tokens that can be looked at and pushed back."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._source = iter(tokens)
        self._pending: list[Token] = []
        self.end = 0
        """The furthest offset taken."""
        self.taken = 0

    def peek(self) -> str:
        if not self._pending:
            token = next(self._source, None)
            if token is None:
                return ""
            self._pending.append(token)
        return self._pending[-1].text

    def take(self) -> Token:
        if not self.peek():
            raise MacroError("an argument is missing or not closed")
        token = self._pending.pop()
        self.end = max(self.end, token.end)
        self.taken += 1
        return token

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def push(self, tokens: Sequence[Token]) -> None:
        self._pending.extend(reversed(tokens))

    def until(self, closer: str, opener: str = "") -> tuple[Token, ...]:
        """The tokens before `closer`, which is taken too, at this level of braces."""
        found: list[Token] = []
        depth = 0
        while (token := self.take()).text != closer or depth:
            depth += (token.text in ("{", opener)) - (token.text == "}")
            depth -= bool(opener) and token.text == closer != "}"
            found.append(token)
        return tuple(found)

    def argument(self) -> tuple[Token, ...]:
        return self.until("}") if self.skip("{") else (self.take(),)

    def optional(self) -> tuple[Token, ...] | None:
        return self.until("]") if self.skip("[") else None


class Macros:
    """The macros in force, and how much work the file may still spend on them."""

    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self._allowance = MOST_FILE_TOKENS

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
            if token.text == TRANSIENT:
                replacement = _last_overlay(token, stream)
            elif token.text in _CONDITIONALS:
                replacement = _branch(token, stream)
            elif macro is None:
                yield token
                continue
            elif macro.primitive:
                yield token._replace(text=macro.body[0].text, from_macro=True)
                continue
            else:
                replacement = self.apply(token, stream)
            stream.push(replacement)
            produced += len(replacement) + 1
            if produced > MOST_FORMULA_TOKENS:
                raise MacroError(f"{token.text} expands to over {MOST_FORMULA_TOKENS:,} tokens")

    def apply(self, use: Token, stream: Stream) -> list[Token]:
        """One level of expansion. Arguments keep their places in the source."""
        macro = self.table[use.text]
        stream.end = use.end
        arguments = [_argument(parameter, stream) for parameter in macro.parameters]
        start, end = use.start, stream.end
        uses = [token.text for token in macro.body]
        result: list[Token] = []
        for token in macro.body:
            number = int(token.text[1]) if token.text[0] == "#" and token.text[1:] else 0
            if not 0 < number <= len(arguments):
                result.append(Token(token.text, start, end, token.spaced, True))
                continue
            given = arguments[number - 1]
            if given is None or uses.count(token.text) > 1:
                # An edit to an argument that is used twice would change both places.
                given = macro.parameters[number - 1].default if given is None else given
                given = tuple(Token(x.text, start, end, x.spaced, True) for x in given or ())
            result.extend(given)
            if len(result) > MOST_FORMULA_TOKENS:
                break
        self.spend(len(result) + len(uses) + 1)
        if result:
            result[0] = result[0]._replace(spaced=use.spaced)
        return result


def _argument(parameter: Parameter, stream: Stream) -> tuple[Token, ...] | None:
    if not parameter.opener:
        return stream.until(parameter.closer) if parameter.closer else stream.argument()
    if stream.peek() != parameter.opener:
        return None
    flag = stream.take()
    return stream.until(parameter.closer, parameter.opener) if parameter.closer else (flag,)


def _branch(token: Token, stream: Stream) -> list[Token]:
    wanted, letters = _CONDITIONALS[token.text]
    outcome = "T" if bool(stream.argument()) == wanted else "F"
    return list({letter: stream.argument() for letter in letters}.get(outcome, ()))


def _last_overlay(token: Token, stream: Stream) -> list[Token]:
    r"""Of `\only<1>{a}\only<2>{b}`, the finished slide shows b."""
    content = stream.argument()
    return [] if stream.peek() in (TRANSIENT, "\\only") else list(content)
