import errno
import shutil
import subprocess
from pathlib import Path

import pytest

from propto.emit.build import BuildError, build

PROJECT = Path(__file__).parents[2]
SYMBOLS = 'from propto.script import positive\nrate, a, b = positive("lambda a b")\n'
SCRIPT = """from _symbols import a, b, rate
from sympy import Symbol
from propto.script import Gamma, Poisson, Script
script = Script("One count")
y = Symbol("y")
model = script.model({y: Poisson(rate), rate: Gamma(a, b)}, observed=[y])
script.export("update", "The posterior.", script.conditional(model, rate))
"""


@pytest.fixture
def course(tmp_path):
    (tmp_path / "derivations").mkdir()
    (tmp_path / "derivations/_symbols.py").write_text(SYMBOLS)
    (tmp_path / "derivations/counts.py").write_text(SCRIPT)
    build(tmp_path)
    return tmp_path


def contents(course):
    return {path.name: path.read_bytes() for path in (course / "generated").iterdir()}


def respell(course):
    (course / "derivations/_symbols.py").write_text(SYMBOLS.replace("lambda", "theta"))


def test_the_course_is_up_to_date():
    assert build(PROJECT, check=True) == (), "run `propto build`"


def test_a_second_build_changes_nothing(course):
    assert sorted(contents(course)) == ["counts.md", "counts.py", "counts.tex", "handout.tex"]
    assert build(course) == ()


def test_a_new_spelling_reaches_every_page_and_check_only_looks(course):
    before = contents(course)
    respell(course)
    assert {path.name for path in build(course, check=True)} == {"counts.md", "counts.tex"}
    assert contents(course) == before
    build(course)
    assert b"lambda" not in b"".join(contents(course).values())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("script.equate(a, b, 'no')", "is wrong"),
        ("nothing", "NameError"),
        ("(", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_failing_script_is_named_with_its_line(course, line, message):
    before = contents(course)
    respell(course)
    (course / "derivations/later.py").write_text(SCRIPT + line)
    with pytest.raises(BuildError, match=rf"later\.py:8: .*{message}"):
        build(course)
    assert contents(course) == before


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "Full"), BuildError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_full_disk_or_an_interrupt_loses_nothing(course, monkeypatch, fault, raised):
    before, write, written = contents(course), Path.write_bytes, []
    respell(course)

    def fail_on_the_second(path, content):
        written.append(write(path, content[:20] if written else content))
        if len(written) > 1:
            raise fault

    monkeypatch.setattr(Path, "write_bytes", fail_on_the_second)
    with pytest.raises(raised):
        build(course)
    assert contents(course) == before


def test_only_generated_files_are_removed_or_replaced(course):
    (course / "generated/notes.md").write_text("mine")
    (course / "derivations/counts.py").rename(course / "derivations/tally.py")
    build(course)
    assert {name.split(".")[0] for name in contents(course)} == {"handout", "notes", "tally"}
    (course / "derivations/notes.py").write_text(SCRIPT)
    with pytest.raises(BuildError, match="was not made by propto build"):
        build(course)
    assert contents(course)["notes.md"] == b"mine"


def test_a_folder_without_scripts_is_refused(tmp_path):
    with pytest.raises(BuildError, match="no scripts"):
        build(tmp_path)


def compile_latex(source, output):
    command = ["pdflatex", "-halt-on-error", "-draftmode", f"-output-directory={output}", source]
    done = subprocess.run(
        command,
        cwd=PROJECT / "generated",
        input=b"",
        capture_output=True,
        check=False,
    )
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-800:]
    return log


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_handout_compiles_and_no_line_overruns_a_slide(tmp_path):
    assert "Overfull" not in compile_latex("handout.tex", tmp_path)
    pages = "".join(rf"\input{{{x.stem}}}" for x in sorted((PROJECT / "generated").glob("*.md")))
    slide = r"\documentclass[11pt]{article}\usepackage{amsmath,amssymb}\textwidth=108mm\sloppy"
    (tmp_path / "slides.tex").write_text(rf"{slide}\begin{{document}}{pages}\end{{document}}")
    assert r"Overfull \hbox" not in compile_latex(tmp_path / "slides.tex", tmp_path)
