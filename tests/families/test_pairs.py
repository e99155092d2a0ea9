"""The manual's table of families and pairs is what the code has."""

import re

from benchmarks.pairs import PAGE, agrees_with_scipy, candidates, posterior_of, table
from propto.families.table import FAMILIES, JOINT_FAMILIES

TEXT = PAGE.read_text(encoding="utf-8")


def test_each_listed_pair_is_derived_and_agrees_with_scipy():
    listed = TEXT.split("<!-- pairs -->\n")[1].split("<!-- end -->")[0]
    names = {
        f"{likelihood} {parameter} {prior.split()[0]}"
        for likelihood, parameter, priors in re.findall(r"\| (.*) \| (.*) \| (.*) \|", listed)
        for prior in priors.split(", ")
    }
    laws = {pair: posterior_of(pair) for pair in candidates() if str(pair) in names}
    assert len(laws) >= 60
    assert table(laws) == listed
    assert [str(pair) for pair, law in laws.items() if not agrees_with_scipy(pair, law)] == []


def test_each_family_is_listed_with_its_conventions():
    for family in (*FAMILIES, *JOINT_FAMILIES):
        row = re.search(rf"^\| {family.name} \|.*", TEXT, re.M)[0]
        assert "; ".join(family.conventions) in row
