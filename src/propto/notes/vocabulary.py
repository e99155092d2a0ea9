"""The TeX commands that formulas use, grouped by what they do."""


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _aliases(**spellings: str) -> dict[str, str]:
    return {f"\\{old}": f"\\{new}" for new, olds in spellings.items() for old in olds.split()}


GREEK = _commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega ell Gamma Delta Theta "
    "Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
SPACES = frozenset({"~", "\\ ", "\\\n", "\\,", "\\;", "\\:", "\\!", "\\>", "\\/", "$"}) | _commands(
    "displaystyle textstyle scriptstyle scriptscriptstyle nonumber notag limits nolimits "
    "thinspace enspace medspace thickspace negthinspace allowbreak displaybreak pause hfill "
    "small footnotesize scriptsize tiny large Large normalsize qedhere square blacksquare Box qed "
    "checkmark strut mathstrut relax protect ensuremath xspace hline mathrel mathop mathbin "
    "mathord mathclap mathllap mathrlap boxed smash cancel bcancel xcancel alert "
    "lefteqn shoveleft shoveright only uncover visible onslide structure"
)
"""Commands that change nothing of the meaning. Their arguments, if any, stay."""
DROPPED_WITH_ARGUMENT = _commands(
    "label tag hphantom phantom vphantom vspace color textcolor colorbox cancelto eqref ref "
    "footnote mspace class cssId"
)
SIZERS = _commands(
    "left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm "
    "biggm Biggm mleft mright"
)
TEXT = _commands(
    "text mathrm operatorname mbox hbox textrm textsf mathsf textit mathit texttt mathtt textsc "
    "textnormal textup textbf emph intertext shortintertext"
)
BOLD = _commands("mathbf boldsymbol bm pmb vec mathbfit symbf bold boldmath")
SCRIPT_FONTS = _commands("mathcal mathbb mathscr mathfrak mathds mathbbm Bbb")
SWITCHES = {"\\rm": "\\mathrm", "\\sf": "\\mathrm", "\\it": "\\mathrm", "\\tt": "\\mathrm"} | {
    "\\bf": "\\mathbf",
    "\\cal": "\\mathcal",
}
ACCENTS = _commands("hat bar tilde dot ddot check breve underline")
CONNECTIVES = frozenset(
    {"and", "or", "where", "with", "if", "for", "when", "otherwise", "else", "so", "then", "since"}
    | {"because", "but", "as", "hence", "thus", "iid", "i.i.d.", "ind.", "s.t.", "i.e."}
)
ALIASES = {
    **_aliases(
        frac="dfrac tfrac cfrac nicefrac sfrac",
        binom="dbinom tbinom",
        dots="ldots cdots dotsc dotsb dotsm hdots",
        leq="le leqslant",
        geq="ge geqslant",
        neq="ne",
        hat="widehat",
        tilde="widetilde",
        bar="overline",
        top="intercal",
        propto="varpropto",
        sim="thicksim",
        approx="simeq cong doteq",
        quad="qquad",
        Rightarrow="implies Longrightarrow Leftrightarrow iff Longleftrightarrow therefore",
        to="rightarrow longrightarrow mapsto",
        cdot="centerdot",
        overset="stackrel",
        mid="given",
        log="ln",
    ),
    "\\lbrace": "\\{",
    "\\rbrace": "\\}",
    "\\lbrack": "[",
    "\\rbrack": "]",
    "\\vert": "|",
    "\\Vert": "\\|",
    "\\lVert": "\\|",
    "\\rVert": "\\|",
    "\\parallel": "\\|",
    "\\ast": "*",
    "\\_": "_",
    "\\'": "'",
    "\\*": "*",
    "\\star": "*",
    "\\prime": "'",
    "\\colon": ":",
    "\\lt": "<",
    "\\gt": ">",
    "\\coloneqq": ":=",
    "\\coloneq": ":=",
    "\\triangleq": ":=",
    "\\equiv": ":=",
    "\\eqqcolon": "=:",
    "\\newline": "\\\\",
    "\\cr": "\\\\",
}

EQUALITIES = frozenset({"=", ":=", "=:", "=!"})
"""`=!` is an equality that is imposed, as in "set to zero" or "under the null"."""
ORDERS = frozenset({"<", ">", "\\leq", "\\geq", "\\neq", "\\ll", "\\gg"})
RELATIONS = (
    EQUALITIES
    | ORDERS
    | _commands("propto sim approx in notin to subset subseteq perp leftarrow gets succ succeq")
    | {"\\asymptotic"}
)
PRODUCTS = frozenset({"\\cdot", "\\times", "*", "/", "\\otimes", "\\div"})
OPERATORS = PRODUCTS | {"+", "-", "\\pm"}
BRACKETS = {
    "(": ")",
    "[": "]",
    "\\{": "\\}",
    "{": "}",
    "\\langle": "\\rangle",
    "\\lfloor": "\\rfloor",
    "\\lceil": "\\rceil",
}
CLOSERS = frozenset(BRACKETS.values())
MATRICES = frozenset({"matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "smallmatrix"})
BIG_OPERATORS = _commands("sum prod int iint iiint")
NAMED_OPERATORS = _commands(
    "exp log sin cos tan arctan sinh cosh tanh det max min Pr lim sup inf arg dim"
)
ABBREVIATIONS = frozenset(
    {"SS", "SSE", "SSR", "SST", "RSS", "TSS", "ESS", "MSE", "KL", "BF", "AIC", "BIC", "DIC", "ELBO"}
    | {"exp", "log", "det", "Var", "var", "Cov", "cov", "diag", "const", "logit", "MLE", "MAP"}
)
"""Words that people type without any markup."""
