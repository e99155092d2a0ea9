"""A sum over i and j of x_i, where the notes define only x_ij."""

from propto.check.findings import Findings
from propto.check.results import Kind, Label, Verdict
from propto.check.runs import Run
from propto.check.wording import plain
from propto.reading.terms import names_in, symbols_in


def judge(run: Run, earlier: list[Run], findings: Findings) -> None:
    for line in (x for x in run.lines if x.trees):
        binders = (x for x in line.tree.walk() if x.kind in ("sum", "prod"))
        for node in (x for x in binders if x[0].value not in names_in(x[3])):
            known = {*run.scope.definitions, *run.scope.symbols.declared}
            for symbol in (x for x in symbols_in(node[3]) if x.children):
                fewest = min((count for name, count in known if name == symbol.value), default=0)
                if fewest > len(symbol.children):
                    findings.record(
                        run.lines[1].side if line.is_head else line.side,
                        run.chain,
                        Verdict.ILL_FORMED,
                        Kind.INDEX,
                        f"{plain(symbol.value)} is defined with {fewest} indices, "
                        f"and nothing here has the index {plain(node[0].value)}",
                        term=Label(line.side.span_of(symbol), "an index is missing"),
                    )
