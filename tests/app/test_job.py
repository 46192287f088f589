import sys

import pytest


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_run_needs_no_second_process(work_on, dryer, few_trees, monkeypatch, cancelled):
    monkeypatch.setattr(sys, "executable", "")
    work = work_on(dryer)
    work.state.training["train"].models = ["ridge"]
    work.start("train")
    if cancelled:
        work.job.cancel()
    work.job.wait()
    assert (work.job.error, work.model() is None) == (None, cancelled)
