"""An error advises only what the interface at hand can do."""

import pytest

from taureco.core.advice import keyword_spellings, reworded


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "too large; choose --particles, or skip it with --entries",
            "too large; choose `particles`",
        ),
        ("exists; rename it, or replace it with --force", "exists; rename it"),
        ("too large; skip it with --entries", "too large"),
        ("no truth; add --truth", "no truth; add truth=True"),
        ("a/--particles.root: is empty; check it", "a/--particles.root: is empty; check it"),
        ("other jets; prepare it with --jets 1", "other jets; prepare it with --jets 1"),
    ],
)
def test_rewording(message, expected):
    assert reworded(message, keyword_spellings(["particles", "truth"])) == expected
