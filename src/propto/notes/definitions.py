r"""Reading `\newcommand` and its kin into the table of macros."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from propto.notes.conditionals import CONDITIONALS
from propto.notes.document import Token
from propto.notes.macros import Macro, Macros, Parameter
from propto.notes.stream import MacroError, Stream
from propto.notes.tokens import lex, tokenize

LONGEST_DEFINITION = 10_000

_BARE_DISPLAY = re.compile(r"\\(end)?(align|equation|eqnarray|gather|multline)")


def define_at(macros: Macros, text: str, start: int) -> int:
    """Reads the definition at `start` and returns where it ends. A broken one defines nothing."""
    stream = Stream(lex(text, start, min(start + LONGEST_DEFINITION, len(text))))
    command = stream.take()
    try:
        DEFINERS[command.text](macros, stream)
    except MacroError:
        return command.end
    finally:
        macros.spend(stream.taken)
    return stream.end


def expand(macros: Macros, tokens: Iterable[Token]) -> tuple[Token, ...]:
    """A formula's tokens with its own definitions read and all macros expanded."""
    tokens = tuple(tokens)
    texts = {token.text for token in tokens}
    if all(table.keys().isdisjoint(texts) for table in (macros.table, DEFINERS, CONDITIONALS)):
        return tokens
    stream, found = Stream(tokens), []
    for token in macros.expand(stream):
        if token.text in DEFINERS:
            DEFINERS[token.text](macros, stream)
        else:
            found.append(token)
    return tuple(found)


def macro_of(body: str, parameters: Sequence[Parameter] | None = None) -> Macro:
    """With no `parameters`, it takes as many as its body uses."""
    tokens = _body(tokenize(body))
    if parameters is None:
        numbers = [int(x.text[1]) for x in tokens if x.text[0] == "#" and x.text[1:]]
        parameters = [Parameter()] * max(numbers, default=0)
    return Macro(tokens, tuple(parameters))


def _body(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """With `#1` as one token."""
    body: list[Token] = []
    for token in tokens:
        if body and body[-1].text == "#" and token.text in "123456789":
            body[-1] = body[-1]._replace(text="#" + token.text)
        else:
            body.append(token)
    return tuple(body)


def _name(stream: Stream) -> str:
    stream.skip("*")
    tokens = stream.argument()
    if len(tokens) != 1 or tokens[0].text[0] != "\\":
        raise MacroError("a definition has no name")
    return tokens[0].text


def _parameters(stream: Stream) -> tuple[Parameter, ...]:
    count = "".join(token.text for token in stream.optional() or ()) or "0"
    if count not in tuple("0123456789"):
        raise MacroError("a macro takes at most nine arguments")
    default = stream.optional()
    first = Parameter() if default is None else Parameter("[", "]", default)
    return (first, *[Parameter()] * 8)[: int(count)]


def _new_command(macros: Macros, stream: Stream) -> None:
    name, parameters = _name(stream), _parameters(stream)
    macros.define(name, Macro(_body(stream.argument()), parameters))


def _provide_command(macros: Macros, stream: Stream) -> None:
    name, parameters, body = _name(stream), _parameters(stream), _body(stream.argument())
    if name not in macros.table or macros.table[name].presumed:
        macros.define(name, Macro(body, parameters))


def _document_command(macros: Macros, stream: Stream) -> None:
    name, signature, body = _name(stream), Stream(stream.argument()), stream.argument()
    parameters = []
    while signature.peek():
        letter = signature.take().text
        if letter not in "msoO":
            raise MacroError(f"{name} has an argument of type {letter}")
        default = signature.argument() if letter == "O" else ()
        kinds = {"m": Parameter(), "s": Parameter("*")}
        parameters.append(kinds.get(letter, Parameter("[", "]", default)))
    macros.define(name, Macro(_body(body), tuple(parameters)))


def _def(macros: Macros, stream: Stream) -> None:
    name = _name(stream)
    parameters: list[Parameter] = []
    before = ""
    for token in _body(stream.until("{")):
        if token.text[0] == "#":
            parameters.append(Parameter())
        elif parameters and not parameters[-1].closer:
            parameters[-1] = Parameter(before if len(parameters) == 1 else "", token.text)
        elif not parameters and not before and token.text in "([":
            before = token.text
        else:
            stream.until("}")
            return
    macros.define(name, Macro(_body(stream.until("}")), tuple(parameters)))


def _let(macros: Macros, stream: Stream) -> None:
    name = _name(stream)
    stream.skip("=")
    meaning = stream.take()
    if meaning.text in ("\\relax", "\\undefined"):
        macros.table.pop(name, None)
    else:
        macros.define(name, macros.table.get(meaning.text, Macro((meaning,), primitive=True)))


def _operator(macros: Macros, stream: Stream) -> None:
    name, words = _name(stream), stream.argument()
    command, opener, closer = tokenize(r"\operatorname{}")
    macros.define(name, Macro((command, opener, *words, closer)))


def _paired_delimiter(macros: Macros, stream: Stream, extended: bool = False) -> None:
    name = _name(stream)
    count = len(_parameters(stream)) if extended else 1
    opener, closer = stream.argument(), stream.argument()
    inside = _body(stream.argument() if extended else tokenize("#1"))
    # The star and the size come first, so each argument's number grows by two.
    inside = tuple(
        x._replace(text=f"#{min(int(x.text[1]) + 2, 9)}") if x.text[0] == "#" and x.text[1:] else x
        for x in inside
        if x.text != "\\delimsize"
    )
    left, right = tokenize(r"\left\right")
    parameters = (Parameter("*"), Parameter("[", "]"), *[Parameter()] * count)
    macros.define(name, Macro((left, *opener, *inside, right, *closer), parameters))


def _environment(macros: Macros, stream: Stream, in_one_piece: bool = False) -> None:
    r"""`\NewEnviron` has the opening and the closing in one piece, with `\BODY` between them."""
    stream.skip("*")
    name = "".join(token.text for token in stream.argument()).removesuffix("*")
    parameters, opening = _parameters(stream), stream.argument()
    if in_one_piece:
        rest = Stream(opening)
        opening, closing = rest.until("\\BODY"), rest.rest()
    else:
        closing = stream.argument()
    macros.define(f"\\begin{{{name}}}", Macro(_body(_spelt_out(opening)), parameters))
    macros.define(f"\\end{{{name}}}", Macro(_spelt_out(closing)))


def _spelt_out(tokens: Sequence[Token]) -> tuple[Token, ...]:
    r"""Inside an environment's definition, `\align` and `\endalign` open and close a display."""
    return tuple(
        x._replace(text=f"\\{'end' if match[1] else 'begin'}{{{match[2]}}}")
        if (match := _BARE_DISPLAY.fullmatch(x.text))
        else x
        for x in tokens
    )


def _bold_symbol(macros: Macros, stream: Stream) -> None:
    name, symbol = _name(stream), stream.argument()
    command, opener, closer = tokenize(r"\boldsymbol{}")
    macros.define(name, Macro((command, opener, *symbol, closer)))


DEFINERS: dict[str, Callable[[Macros, Stream], None]] = {
    "\\newcommand": _new_command,
    "\\renewcommand": _new_command,
    "\\DeclareRobustCommand": _new_command,
    "\\newrobustcmd": _new_command,
    "\\providecommand": _provide_command,
    "\\NewDocumentCommand": _document_command,
    "\\RenewDocumentCommand": _document_command,
    "\\DeclareDocumentCommand": _document_command,
    "\\ProvideDocumentCommand": _document_command,
    "\\def": _def,
    "\\edef": _def,
    "\\xdef": _def,
    "\\gdef": _def,
    "\\let": _let,
    "\\DeclareMathOperator": _operator,
    "\\DeclarePairedDelimiter": _paired_delimiter,
    "\\DeclarePairedDelimiterX": partial(_paired_delimiter, extended=True),
    "\\newenvironment": _environment,
    "\\renewenvironment": _environment,
    "\\NewEnviron": partial(_environment, in_one_piece=True),
    "\\bmdefine": _bold_symbol,
    "\\DeclareBoldMathCommand": _bold_symbol,
}
DEFINITION = "\\\\(?:" + "|".join(name[1:] for name in DEFINERS) + ")(?![A-Za-z])"
"""A pattern for the start of any definition."""
