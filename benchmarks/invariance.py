"""How many verdicts change with the seed, or when letters are swapped for unused ones.

python -m benchmarks.invariance FILE... [--list] [--changes NAME...]
"""

import argparse
import os
from collections import Counter
from dataclasses import replace
from itertools import groupby

from joblib import Parallel, delayed

from propto.check.run import check_document
from propto.notes.document import Formula
from propto.notes.layout import lexemes
from propto.notes.load import load_document
from propto.notes.syntax import NotationError
from propto.reading.words import known_words

GREEK = [rf"\{x}" for x in ("alpha", "beta", "theta", "lambda", "mu", "sigma", "tau", "phi")]
SPARE_GREEK = [rf"\{x}" for x in ("zeta", "omega", "kappa", "rho", "xi", "eta", "iota", "upsilon")]
CHANGES = {
    "seed": ((), ()),
    "greek": (GREEK, SPARE_GREEK),
    "latin": ("yxabn", "wzuvhrmsc"),
}


def letters_of(document):
    """The tokens that are letters of the mathematics, and not of a word."""
    formulas = []
    for part in (x for x in document.parts if isinstance(x, Formula)):
        try:
            formulas.append(lexemes(part.tokens))
        except NotationError:
            continue
    words, found = known_words(formulas), set()
    for items in formulas:
        for latin, group in groupby(items, lambda x: len(x.text) == 1 and x.text.isalpha()):
            run = list(group)
            text = "".join(" " * x.spaced + x.text for x in run) if latin else ""
            if not any(x in words or x.lower() + "(" in words for x in text.split()):
                found |= {(x.text, x.start, x.end) for x in run if x.style != "prose"}
    return found


def renamed(document, old, spare):
    """A capital goes with its small letter, since notes use Y for the variable behind y."""

    def capital(letter):
        return letter[:-1] + letter[-1].upper() if len(letter) == 1 else letter

    letters = letters_of(document)
    used = {text.lower() for text, _, _ in letters}
    swaps = dict(
        zip((x for x in old if x in used), (x for x in spare if x not in used), strict=False)
    )
    swaps |= {capital(x): capital(y) for x, y in swaps.items() if x not in "bn"}  # B and N are laws
    places = {
        (text, at) for text, start, end in letters if text in swaps for at in range(start, end)
    }

    def swapped(formula):
        tokens = (
            x._replace(text=swaps[x.text]) if (x.text, x.start) in places else x
            for x in formula.tokens
        )
        return replace(formula, tokens=tuple(tokens))

    parts = (swapped(x) if isinstance(x, Formula) else x for x in document.parts)
    return document.with_parts(tuple(parts)), swaps


def changes_in(path, names):
    document = load_document(path)
    before = {x.span: x for x in check_document(document)}
    found = []
    for name in names:
        other, swaps = renamed(document, *CHANGES[name])
        after = {x.span: x for x in check_document(other, seed=5 * (name == "seed"))}
        found += [(name, path, x, after.get(span), swaps) for span, x in before.items()]
    return found


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--list", action="store_true", help="show each verdict that changes")
    options = parser.parse_args()
    results = Parallel(-1)(delayed(changes_in)(x, options.changes) for x in options.files)
    counts = {name: Counter() for name in options.changes}
    for name, path, old, new, swaps in sorted((x for y in results for x in y), key=lambda x: x[0]):
        changed = new is None or new.verdict != old.verdict
        alarm = changed and new is not None and new.verdict.is_finding
        counts[name].update(steps=1, changed=changed, alarms=alarm)
        if changed and options.list:
            letters = " ".join(f"{x}→{y}" for x, y in swaps.items() if x.islower())
            print(f"{name} {path}:{old.line} ({letters})")
            print(*(f"  {x.verdict}: {x.message}" for x in (old, new) if x), sep="\n")
    for name, count in counts.items():
        print("{}: {changed} of {steps:,} change, {alarms} to a finding".format(name, **count))


if __name__ == "__main__":
    main()
