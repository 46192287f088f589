import os
import socket
import time
from threading import Event, Thread

import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from prepared import make_dataset

import fewfit
from fewfit import InputError, compare
from fewfit.runtime import Cancelled, checkpoint, watching
from fewfit.study.engine import run_plan
from fewfit.study.plan import Plan, Problem
from fewfit.study.settings import Settings

pytestmark = pytest.mark.slow

OPTIONS = {"models": "rbf", "folds": 2}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


def plan_with(baseline, frame, cluster):
    dataset, settings = make_dataset(frame), Settings(("ridge",), cluster=cluster.scheduler_address)
    splits = [(np.arange(30), np.arange(30, 40))]
    return Plan(dataset, [Problem(dataset, splits, settings.makers() | {"baseline": baseline})], settings)


def test_a_cluster_forecasts_as_this_machine_does(cluster, trials):
    options = {"horizon": 2, "models": "ridge", "folds": 2}
    remote = fewfit.forecast(trials, cluster=cluster.scheduler_address, **options)
    pd.testing.assert_frame_equal(
        remote.forecast, fewfit.forecast(trials, **options).forecast, check_exact=True
    )


def test_a_cluster_repeats_a_comparison_with_the_users_own_search(cluster, trials):
    def search(objective, lower, upper):
        objective(objective.rng.uniform(lower, upper, (objective.budget, len(lower))))

    own = fewfit.BayesISSABPRegressor(3, search=search, n_trials=1, n_members=2)
    options = {"models": {"mine": own}, "folds": 2, "repeats": 2}
    remote = compare(trials, cluster=cluster.scheduler_address, **options)
    pd.testing.assert_frame_equal(remote.repeats, compare(trials, **options).repeats)


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster, trials):
    local = compare(trials, jobs=1, **OPTIONS)
    remote = compare(trials, cluster=cluster.scheduler_address, **OPTIONS)
    pd.testing.assert_frame_equal(remote.predictions, local.predictions, check_exact=True)

    victim = cluster.workers[0]
    victim.close_gracefully()  # only tells its nanny to start no other
    process, killed_at = psutil.Process(victim.pid), []

    def kill_one(event):
        if event.kind == "finished" and not killed_at:
            killed_at.append(event.done)
            process.kill()

    survivor = compare(trials, cluster=cluster.scheduler_address, progress=kill_one, **OPTIONS)
    assert killed_at[0] < 0.5
    assert len(cluster.scheduler.workers) == 1
    pd.testing.assert_frame_equal(survivor.predictions, local.predictions, check_exact=True)
    pd.testing.assert_frame_equal(
        survivor.model.predict(trials), local.model.predict(trials), check_exact=True
    )


def test_cancelling_frees_the_workers(cluster, trials):
    cancel = Event()
    with Client(cluster, set_as_default=False) as client:
        started, stopped = (distributed.Event(name, client=client) for name in ("started", "stopped"))

        class Endless:
            def __init__(self, **shared):
                pass

            def fit(self, Z, y, groups):
                distributed.Event("started").set()
                try:
                    while True:
                        checkpoint()
                        time.sleep(0.01)
                finally:
                    distributed.Event("stopped").set()

        Thread(target=lambda: (started.wait(60), cancel.set())).start()
        with watching(cancel=cancel), pytest.raises(Cancelled):
            run_plan(plan_with(Endless, trials, cluster))
        assert stopped.wait(60)


def test_a_fit_that_keeps_killing_workers_ends_the_run(cluster, trials, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(InputError, match="kept killing its workers"):
        run_plan(plan_with(lambda **shared: os._exit(1), trials, cluster))


@pytest.mark.parametrize("accepts", [False, True])
def test_an_unreachable_scheduler_is_named(trials, monkeypatch, accepts):
    monkeypatch.setattr("fewfit.study.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if accepts:
            deaf.listen()
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            compare(trials, cluster=address, **OPTIONS)
