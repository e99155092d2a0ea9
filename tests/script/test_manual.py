import json
import re
from pathlib import Path

import pytest

import propto
from propto.emit.derived import render
from propto.script import Script

MANUAL = (Path(__file__).parents[2] / "docs/deriving.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("code", blocks("python"), ids=range(len(blocks("python"))))
def test_the_scripts_run_and_their_assertions_hold(code):
    assert "assert " in code
    exec(code, {})


def test_the_notes_give_the_output_shown():
    model = propto.read_model(blocks("markdown")[0], observed=["y"])
    assert blocks("text")[0] in render(model, "text")


@pytest.mark.parametrize("model", re.findall(r"(?m)^\| [\w ,]+ \| `(y.*?\\sim.*?)` \|", MANUAL))
def test_each_way_to_state_a_model_is_derived(model):
    notes = " ".join(f"${statement}$" for statement in model.split("; "))
    subject = propto.read_model(notes, observed=["y"])
    assert json.loads(render(subject, "json"))["conditionals"]
    assert not [x for x in subject.assumptions if x.startswith("Nothing links")]


def test_every_move_is_described():
    moves = [name for name in vars(Script) if not name.startswith("_") and name != "document"]
    assert [name for name in moves if f"`{name}" not in MANUAL] == []
