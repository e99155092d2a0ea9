import pytest

from benchmarks.limits import INPUTS


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("50,000 nested brackets.md", 1),
        ("2,000 nested fractions.md", 1),
        ("a recursive macro.tex", 1),
        ("an input cycle.tex", 0),
        ("a tower of powers.md", 1),
        ("a sum to 10^12.md", 1),
        ("nested integrals.md", 1),
        ("a 10^9 x 10^9 matrix.md", 1),
        ("a YAML bomb.md", 1),
        ("a binary file.md", 2),
        ("a truncated notebook.ipynb", 2),
    ],
)
def test_hostile_input_is_left_unchecked_or_refused(run, write, name, status):
    write(name, INPUTS[name])
    result = run("check", "--strict", name)
    assert result.exit_code == status
    assert "wrong" not in result.stdout
    assert "a bug" not in result.stderr
