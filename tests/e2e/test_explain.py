"""`clwitness explain`, and the rule reference that is made from the same text."""

from harness import ROOT, clwitness


def test_rule_reference_is_current():
    generated = clwitness("explain", "--format", "markdown").stdout
    assert (ROOT / "docs" / "rules.md").read_text() == generated


def test_page_says_what_a_rule_proves_and_what_to_do():
    page = clwitness("explain", "clock-rate").stdout
    assert page.startswith("clock-rate (proven)")
    assert "125/3" in page
    assert "What to do" in page


def test_unknown_rule_is_a_usage_error():
    assert "no rule is named 'clock'" in clwitness("explain", "clock", status=2).stderr
