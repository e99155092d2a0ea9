"""The tests that macros make of their arguments. Each takes its branches and gives one back."""

from collections.abc import Callable, Sequence
from functools import partial

from propto.notes.document import Token
from propto.notes.stream import MacroError, Stream
from propto.notes.tokens import TRANSIENT

_Tokens = tuple[Token, ...]
_CLOSED_BY_FI = ("\\if", "\\ifx", "\\ifmmode", "\\iftrue", "\\iffalse")


def _same(left: Sequence[Token], right: Sequence[Token]) -> bool:
    return [token.text for token in left] == [token.text for token in right]


def _braced(outcome: bool, stream: Stream, branches: str = "TF") -> _Tokens:
    """`{then}{else}`, or the one of them that `branches` names."""
    return {letter: stream.argument() for letter in branches}.get("T" if outcome else "F", ())


def _up_to_fi(outcome: bool, stream: Stream) -> _Tokens:
    r"""`then \else otherwise \fi`."""
    kept: list[Token] = []
    depth = 0
    while (token := stream.take()).text != "\\fi" or depth:
        depth += (token.text in _CLOSED_BY_FI) - (token.text == "\\fi")
        if token.text == "\\else" and not depth:
            outcome = not outcome
        elif outcome:
            kept.append(token)
    return tuple(kept)


def _two_tokens(stream: Stream) -> _Tokens:
    r"""`\ifx\relax#1\relax` and `\if\relax\detokenize{#1}\relax` ask whether `#1` is empty."""
    first = stream.take()
    if stream.skip("\\detokenize"):
        stream.push(stream.argument())
    return _up_to_fi(first.text == stream.take().text, stream)


def _if_then_else(stream: Stream) -> _Tokens:
    test = Stream(stream.argument())
    if test.skip("\\equal"):
        outcome = _same(test.argument(), test.argument())
    elif test.skip("\\isempty"):
        outcome = not test.argument()
    else:
        raise MacroError("the test of an \\ifthenelse is not understood")
    return _braced(outcome, stream)


def _if_given(wanted: bool, branches: str, stream: Stream) -> _Tokens:
    return _braced(bool(stream.argument()) == wanted, stream, branches)


def _last_overlay(stream: Stream) -> _Tokens:
    r"""Of `\only<1>{a}\only<2>{b}`, the finished slide shows b."""
    content = stream.argument()
    return () if stream.peek() in (TRANSIENT, "\\only") else content


CONDITIONALS: dict[str, Callable[[Stream], _Tokens]] = {
    TRANSIENT: _last_overlay,
    "\\if": _two_tokens,
    "\\ifx": _two_tokens,
    "\\ifmmode": partial(_up_to_fi, True),
    "\\iftrue": partial(_up_to_fi, True),
    "\\iffalse": partial(_up_to_fi, False),
    "\\ifthenelse": _if_then_else,
    "\\ifblank": partial(_if_given, False, "TF"),
    "\\ifstrempty": partial(_if_given, False, "TF"),
    **{
        f"\\If{test}{branches}": partial(_if_given, test != "NoValue", branches)
        for test in ("Value", "NoValue", "Boolean")
        for branches in ("TF", "T", "F")
    },
}
