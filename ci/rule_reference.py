"""Writes docs/rules.md from the rules' docstrings: `python -m ci.rule_reference`."""

from pathlib import Path

from dagcheck.rules.manual import reference

if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "rules.md").write_text(reference(), encoding="utf-8")
