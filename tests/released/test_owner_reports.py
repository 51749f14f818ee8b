import re
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


@pytest.mark.shared
def test_each_report_has_a_test_named_for_it():
    reports = (TESTS.parents[1] / "shared/owner-reports.md").read_text()
    ids = re.findall(r"^\| R(\d+) \|", reports, re.MULTILINE)
    source = "".join(file.read_text() for file in TESTS.rglob("test_*.py"))
    assert len(ids) >= 27
    assert [it for it in ids if not re.search(rf"def test_(r\d+_)*r{it}_", source)] == []
