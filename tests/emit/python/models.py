"""Models whose samplers take each kind of update."""

from pathlib import Path

EXAMPLES = {x.stem: x for x in sorted((Path(__file__).parents[3] / "examples/models").glob("*.md"))}


def statements(*rows):
    return r" \\ ".join(rows).replace("~", r"\sim")


LOGISTIC = statements(
    r"y_i ~ \text{Bernoulli}(\text{logit}^{-1}(\alpha + \beta x_i))", r"p(\alpha, \beta) \propto 1"
)
RANDOM_EFFECTS = statements(
    r"y_i ~ N(\mu + u_{g_i}, 1)", r"u_j ~ N(0, v), \quad j = 1, \dots, J", r"\mu ~ N(0, 100)"
)
RANDOM_SLOPES = statements(
    r"y_i ~ N(a_{g_i} + b_{g_i} x_i, 1)", r"a_j ~ N(0, v), \quad j = 1, \dots, J", "b_j ~ N(1, v)"
)
INTERCEPT = statements(
    r"y_i ~ N(\alpha + x_i^\top \beta + \gamma t_i, \sigma^2 / w_i)",
    r"\alpha ~ N(a, 2)",
    r"\gamma ~ N(\alpha, 3)",
    r"\beta ~ N_p(b, \sigma^2 V)",
    r"\sigma^2 ~ IG(3, 2)",
)
OVERDISPERSED = statements(
    r"y_i ~ \text{Poisson}(\exp(\mu + u_i))", r"u_i ~ N(0, 1)", r"\mu ~ N(0, v)"
)
RATES = statements(
    r"y_i ~ \text{Poisson}(\lambda_i t_i)",
    r"\lambda_i ~ \text{Gamma}(\alpha, 2)",
    r"\alpha ~ \text{Gamma}(3, 1)",
)
LOCAL_LEVEL = statements(
    r"y_t ~ N(x_t, 1), \quad t = 1, \dots, T",
    r"x_t ~ N(x_{t-1}, \tau^2), \quad t = 2, \dots, T",
    "x_1 ~ N(0, 4)",
    r"\tau^2 ~ IG(3, 1)",
)
HIDDEN_MARKOV = statements(
    r"y_t ~ N(m_{z_t}, 1), \quad t = 1, \dots, T",
    r"z_t ~ \text{Cat}(P_{z_{t-1}}), \quad t = 2, \dots, T",
    r"z_1 ~ \text{Cat}(\pi)",
    r"P_k ~ \text{Dir}(\alpha), \quad k = 1, \dots, K",
)
ONE_HOT = statements(
    r"y_i ~ N(m^\top z_i, 1)", r"z_i ~ \text{Multinomial}(1, \pi)", r"\pi ~ \text{Dir}(\alpha)"
)
CHANGE_POINT = statements(
    r"y_t ~ N(a I(t \le k) + b I(t > k), 1), \quad t = 1, \dots, n",
    r"k ~ \text{DiscreteUniform}(1, n)",
)
