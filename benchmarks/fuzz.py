"""Fuzzes one stage of reading with atheris, which is installed separately.

python -m benchmarks.fuzz scanner|macros|parser [libFuzzer options] [CORPUS FOLDER]

atheris has no build for Python 3.15, so this runs on 3.14, with beautifulsoup4 and PyYAML. It takes
`propto.notes` from the checkout, without the rest of the package.
"""

import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import atheris

sys.modules["propto"] = ModuleType("propto")
sys.modules["propto"].__path__ = [str(Path(__file__).parents[1] / "src" / "propto")]

with atheris.instrument_imports(include=["propto.notes"]):
    from propto.notes import conditionals, definitions, layout, parser, rows, vocabulary
    from propto.notes.document import UnreadableError
    from propto.notes.load import parse_document
    from propto.notes.macros import Macros
    from propto.notes.packages import package, usual
    from propto.notes.stream import MacroError
    from propto.notes.syntax import NotationError
    from propto.notes.tokens import tokenize

_MARKUP = r"""
    $ $$ \[ \] \( \) \\( \begin{align} \end{align} \begin{document} \begin{frame} \section{
    ``` ```math {math} ::: ` <!-- --> propto: --- macros: <pre> \verb| \iffalse \input{ \text{ <<>>=
    \def\a \a \newcommand{\b}[1]{ \b \ensuremath{ \only<1> > # β̂ ⁻¹ 𝐗 `r"""
_MACROS = r"""
    \a \b \a{ #1 #2 [1] [2] { } [ ] * \only<1> {m} \begin{a} \end{a} \pdv \norm \else \fi \equal"""
_FORMULAS = r"""
    \frac{ \sqrt \left( \right) \left| \right| \mid \text{ \mathrm{d} \partial \\ & ^{ _{
    \begin{pmatrix} \end{pmatrix} \begin{cases} \end{cases} \begin{array} \underbrace{ \binom \dots
    \overset \nabla \choose \over \substack{ \operatorname{ \mathbb{E} \beta \sum_{i=1}^n
    \top \|"""


def scanner(text):
    for format in ("markdown", "latex"):
        with suppress(UnreadableError):
            for part in parse_document(text, format).parts:
                assert 0 <= part.span.start <= part.span.end <= len(text)


def macros(text):
    table = Macros()
    table.table.update(usual() | package("physics"))
    with suppress(MacroError, UnreadableError):
        definitions.expand(table, tokenize(text))


def parse(text):
    with suppress(NotationError):
        for statement in rows.statements(layout.lexemes(tokenize(text))):
            for _, side in statement.sides:
                with suppress(NotationError):
                    parser.parse(side)


_TARGETS = {
    "scanner": (scanner, [*_MARKUP.split(), "\n", "\n\n", "    "]),
    "macros": (macros, [*_MACROS.split(), *definitions.DEFINERS, *conditionals.CONDITIONALS]),
    "parser": (
        parse,
        [
            *_FORMULAS.split(),
            *sorted(vocabulary.RELATIONS | vocabulary.BIG_OPERATORS),
            *sorted(vocabulary.NAMED_OPERATORS | vocabulary.ACCENTS | vocabulary.BOLD),
        ],
    ),
}


def main():
    target, words = _TARGETS[sys.argv[1]]

    def run(data):
        # A byte past ASCII stands for a whole word, so that mutations reach the grammar.
        target("".join(chr(x) if x < 128 else words[x % len(words)] + " " * (x % 2) for x in data))

    Path("build").mkdir(exist_ok=True)
    options = ["-max_len=200", "-timeout=10", "-artifact_prefix=build/", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], *options], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
