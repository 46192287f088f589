from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fewfit._utils.threads import serial_math, thread_map
from fewfit.runtime import checkpoint


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_fits_share_one_blas_limit_and_the_last_lifts_it():
    with serial_math():
        pass  # loads every BLAS
    with threadpool_limits(2), ThreadPoolExecutor(1) as other:
        with serial_math():
            later = ExitStack()
            other.submit(later.enter_context, serial_math()).result()
        assert blas_threads() == {1}
        other.submit(later.close).result()
        assert blas_threads() == {2}
        with serial_math():
            assert blas_threads() == {1}


def test_an_error_in_one_thread_stops_the_others():
    def work(item):
        while item:
            checkpoint()
        raise KeyError

    with pytest.raises(KeyError):
        thread_map(work, [0, 1, 1], 2)
