import json
import subprocess
import sys

import pytest

import propto.checking
from propto.cli.watch import watch_notes
from propto.cli.workers import Task, check_all

RIGHT = "$$(a + b)^2 = a^2 + 2ab + b^2$$\n"
UNDECIDED = RIGHT + r"$$\frac{1}{2} = \frac{x$$"


def files(result):
    return {file["path"]: file for file in json.loads(result.stdout)["files"]}


def test_exit_status(run, write, example):
    write("right.md", RIGHT), write("slip.md", example), write("undecided.md", UNDECIDED)
    assert run("check", "right.md", "undecided.md").exit_code == 0
    assert run("check", "right.md", "--strict").exit_code == 0
    assert run("check", "undecided.md", "--strict").exit_code == 1
    assert run("check", "right.md", "slip.md").exit_code == 1
    result = run("check", "./slip.md", "missing.md", "--format", "json")
    assert result.exit_code == 2
    assert result.stderr == "error: missing.md: no such file or directory\n"
    assert files(result)["./slip.md"]["steps"][-1]["verdict"] == "wrong"


def test_nothing_checked_is_said_plainly(run, write):
    assert "no notes were found" in run("check", ".").stderr
    write("words.md", "Only words.")
    assert run("check").stdout == "Nothing was checked: no claim was found\n"
    assert "Nothing was checked" in run("check", "--format", "sarif").stderr
    assert run("check", "--strict").exit_code == 1


def test_a_crash_costs_one_file(run, write, monkeypatch):
    real = propto.checking.check_document
    monkeypatch.setattr(
        "propto.checking.check_document", lambda x, seed: real(x, seed) if x.text else 1 / 0
    )
    write("a.md", ""), write("b.md", RIGHT)
    found = files(run("check", "--format", "json"))
    assert "ZeroDivisionError" in found["a.md"]["error"]
    assert found["b.md"]["steps"][0]["verdict"] == "holds"


def test_folders(run, write, tmp_path_factory):
    wanted = ["A b.TEX", "Sums.txt", "part/draft-kept.md", "part/z.Rmd"]
    unwanted = ["draft.md", "out/a.md", ".hidden/a.md", "old/a.md", "a.py", "env/a.md"]
    for name in [*wanted, *unwanted, "env/pyvenv.cfg", "part/draft.md"]:
        write(name, "")
    write("Sums.txt", RIGHT), write("table.txt", "1 2"), write("dump.txt", "$\0")
    write(".gitignore", "draft*\r\nout/\r\n!\r\n"), write("part/.gitignore", "!draft-kept.md")
    write("pyproject.toml", '[tool.propto]\nexclude = ["old"]\nformat = "json"')
    outside = tmp_path_factory.mktemp("outside") / "secret.md"
    outside.write_text(RIGHT)
    write("a.py", "").with_name("link.md").symlink_to(outside)
    assert list(files(run("check"))) == wanted
    assert list(files(run("check", "part"))) == wanted[2:]
    assert list(files(run("check", "out", "old/a.md"))) == ["out/a.md", "old/a.md"]
    assert not files(run("check", "old/a.md", "--force-exclude"))


def test_workers_give_the_same_report(run, write, example):
    write("a.md", RIGHT), write("b.md", example), write("c.ipynb", "{")
    assert run("check", "-j2").stdout == run("check", "-j1").stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [("strcit = true", "unknown setting"), ("seed = -1", "seed must be"), ("[", "propto.toml")],
)
def test_bad_settings(run, write, settings, message):
    write("propto.toml", settings)
    result = run("check")
    assert result.exit_code == 2
    assert message in result.stderr


def test_options_override_settings(run, write):
    write("propto.toml", "strict = true"), write("a.md", UNDECIDED)
    assert (run("check").exit_code, run("check", "--no-strict").exit_code) == (1, 0)


def test_colour(run, write, monkeypatch):
    write("a.md", RIGHT)
    assert "\x1b" not in run("check").stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b" in run("check").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run("check").stdout


def test_watch_follows_notes_and_their_macros(write, monkeypatch):
    pauses = iter(range(10))  # A change that is missed ends the test.
    monkeypatch.setattr("propto.cli.watch.sleep", lambda _: next(pauses))
    write("a.tex", r"\input{m.sty} $$(a + b)^2 = a^2 + \two ab + b^2$$"), write("b.md", RIGHT)
    write("m.sty", r"\def\two{2}")
    checked = []

    def check(paths):
        checked.append(paths)
        return check_all(paths, Task(seed=0), jobs=1)

    watcher = watch_notes(lambda: ["a.tex", "b.md"], check)
    assert [len(x.report.findings) for x in next(watcher)] == [0, 0]
    write("m.sty", r"\def\two{-2}")
    assert [len(x.report.findings) for x in next(watcher)] == [1, 0]
    write("b.md", "saved")
    assert next(watcher)[1].report.steps == ()
    assert checked == [["a.tex", "b.md"], ["a.tex"], ["b.md"]]


def test_reports_display_in_python(example):
    report = propto.check_text(example)
    assert [step.line for step in report.findings] == [22]
    assert "1 wrong" in repr(report)
    assert "<math" in report._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numpy", "sympy", "scipy"}), (["check", "a.md"], {"sympy", "scipy.stats"})],
)
def test_slow_imports_are_avoided(write, example, arguments, unwanted):
    write("a.md", example)
    command = [sys.executable, "-X", "importtime", "-m", "propto", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "propto.cli.app" in loaded
    assert not loaded & unwanted
