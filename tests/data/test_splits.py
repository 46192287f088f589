import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fewfit.data.splits import Splitter


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 25)), min_size=1, max_size=40), st.booleans())
def test_related_rows_are_never_on_both_sides(cells, ordered):
    inputs, groups = np.array(cells).T
    splitter = Splitter.of(inputs[:, None].astype(float), groups, ordered)
    rng = np.random.default_rng(0)
    folds, holdout = splitter.folds(5, rng), splitter.holdout(0.2, rng)
    for train, test in [*folds, *filter(None, [holdout])]:
        assert len(train) and len(test)
        assert not set(groups[train]) & set(groups[test])
        assert train.max() < test.min() or not ordered
    tested = sorted(row for _, test in folds for row in test)
    assert tested == (list(range(len(cells))) if folds and not ordered else sorted(set(tested)))


def test_identical_rows_share_a_fold_unless_they_belong_to_different_units():
    days, specimens = np.tile(np.arange(6.0), 10)[:, None], np.repeat(np.arange(10), 6)
    assert Splitter.of(days).blocks.tolist() == days.ravel().tolist()
    assert Splitter.of(days, specimens).blocks.tolist() == specimens.tolist()


def test_folds_are_even_and_a_holdout_is_its_share():
    splitter, rng = Splitter.of(np.arange(103.0)[:, None]), np.random.default_rng(0)
    assert sorted(len(test) for _, test in splitter.folds(5, rng)) == [20, 20, 21, 21, 21]
    assert len(splitter.holdout(0.1, rng)[1]) == 10
