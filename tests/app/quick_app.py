"""The `fewfit` command, without two costs that would be most of the time of each small run in the app.

The tests of a restart and of Ctrl-C use the real command.
"""

import multiprocessing

from fewfit.app.state import job
from fewfit.cli import main
from fewfit.estimators.extra_trees import ExtraTrees

# A run's process imports this file too, so this holds there.
ExtraTrees.TREES = 5  # as the fixture `few_trees` does

if __name__ == "__main__":
    if "forkserver" in multiprocessing.get_all_start_methods():
        job.START_METHOD = "forkserver"  # which imports fewfit once for all runs
        multiprocessing.set_forkserver_preload(["fewfit.app.state.outcome", "fewfit.output.files"])
    main()
