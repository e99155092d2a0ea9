"""Taking tokens, groups and optional arguments from the front of a formula."""

from collections.abc import Iterable, Sequence

from propto.notes.document import Token


class MacroError(ValueError):
    """A macro that cannot be defined or expanded; it costs one formula."""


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

    def rest(self) -> tuple[Token, ...]:
        return tuple(self.take() for _ in iter(self.peek, ""))

    def argument(self) -> tuple[Token, ...]:
        return self.until("}") if self.skip("{") else (self.take(),)

    def optional(self) -> tuple[Token, ...] | None:
        return self.until("]") if self.skip("[") else None
