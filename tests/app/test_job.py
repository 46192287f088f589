import sys

import pytest


@pytest.mark.parametrize(("program", "cancelled"), [("", False), (None, True), ("LabVIEW.exe", False)])
def test_a_run_needs_no_second_process(work_on, dryer, few_trees, monkeypatch, program, cancelled):
    monkeypatch.setattr(sys, "executable", program)
    monkeypatch.delattr("fewfit.app.state.job._work_apart")
    work = work_on(dryer)
    work.state.training["train"].models = ["ridge"]
    work.start("train")
    if cancelled:
        work.job.cancel()
    work.job.wait()
    assert (work.job.error, work.model() is None) == (None, cancelled)
