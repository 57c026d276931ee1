from types import SimpleNamespace

import pytest

from dagcheck.worker.isolation.comparison import Comparison
from dagcheck.worker.isolation.containers import contents_of


class Ambiguous:
    """Like an array, it cannot say whether it equals another value."""

    def __eq__(self, other):
        raise ValueError("ambiguous")


def compared(names, *values):
    comparison = Comparison(names)
    for value in values:
        comparison.add(value, contents_of(value).copy())
    return comparison


@pytest.mark.parametrize("names", [None, {"size"}])
@pytest.mark.parametrize(
    "change", [lambda owner: setattr(owner, "size", 2), lambda owner: setattr(owner, "new", 1)]
)
def test_only_the_changed_object_differs(names, change):
    changed, untouched, items = SimpleNamespace(size=1), SimpleNamespace(size=1), [1]
    comparison = compared(names, changed, untouched, items)
    assert list(comparison.differing()) == []
    change(changed)
    assert list(comparison.differing()) == [id(changed)]


def test_a_collection_differs_by_its_items_whatever_the_names_are():
    comparison = compared({"size"}, items := [1], {"a": 1})
    items[0] = 2
    assert list(comparison.differing()) == [id(items)]


@pytest.mark.parametrize("names", [None, {"size"}])
@pytest.mark.parametrize("state", [{"other": 1}, {"size": Ambiguous()}])
def test_an_attribute_that_is_gone_or_cannot_be_compared_counts_as_changed(names, state):
    comparison = compared(names, owner := SimpleNamespace(size=1))
    vars(owner).clear()
    vars(owner).update(state)
    assert id(owner) in comparison.differing()
