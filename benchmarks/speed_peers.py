"""The peers' side of speed.py. It runs in an environment of its own, because mealpy pins an old NumPy.

python speed_peers.py PEER ARRAYS.npz   prints one line of JSON
"""

import json
import sys
import time
import warnings

import numpy as np


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def torch_lm(Z, t, starts, **_) -> dict:
    import torch
    import torch_levenberg_marquardt as tlm

    inputs, targets = torch.tensor(Z, dtype=torch.float32), torch.tensor(t[:, None], dtype=torch.float32)
    seconds = []
    for _start in starts[:11]:
        network = torch.nn.Sequential(
            torch.nn.Linear(Z.shape[1], 10), torch.nn.Tanh(), torch.nn.Linear(10, 1)
        )
        trainer = tlm.training.LevenbergMarquardtModule(network, tlm.loss.MSELoss())
        began = time.perf_counter()
        for _epoch in range(100):
            trainer.training_step(inputs, targets)
        seconds.append(time.perf_counter() - began)
    return {"seconds": float(np.median(seconds[1:]))}  # the first warms torch up


def mealpy_ssa(Z, t, Z_test, t_test, candidates, **_) -> dict:
    from mealpy import SSA, FloatVar
    from sklearn.neural_network import MLPRegressor

    cut, inputs = len(t) * 3 // 4, Z.shape[1]
    network = MLPRegressor(hidden_layer_sizes=(10,), activation="tanh", solver="lbfgs", max_iter=200)
    network.set_params(warm_start=True).fit(Z, t)  # only to allocate the weights that each bird replaces
    scores = []

    def fitness(weights: np.ndarray) -> float:
        first, second, hidden, output = np.split(weights.copy(), np.cumsum([10 * inputs, 10, 10]))
        network.coefs_, network.intercepts_ = [first.reshape(inputs, 10), second[:, None]], [hidden, output]
        network.fit(Z[:cut], t[:cut])
        scores.append((rmse(network.predict(Z[cut:]) - t[cut:]), rmse(network.predict(Z_test) - t_test)))
        if len(scores) == candidates:
            raise StopIteration  # mealpy scores each bird twice an iteration, and cannot stop within one
        return scores[-1][0]

    box = np.ones(10 * inputs + 21)
    began = time.perf_counter()
    try:
        problem = {"bounds": FloatVar(-box, box), "minmax": "min", "obj_func": fitness, "log_to": None}
        SSA.OriginalSSA(epoch=50, pop_size=30).solve(problem, seed=0)
    except StopIteration:
        return {"seconds": time.perf_counter() - began, "rmse": min(scores)[1]}
    raise RuntimeError(f"mealpy scored only {len(scores)} candidates")


def evorbf_pso(Z, t, Z_test, t_test, **_) -> dict:
    from evorbf import NiaRbfRegressor

    swarm = {"epoch": 100, "pop_size": 30}
    model = NiaRbfRegressor(
        20, obj_name="MSE", optim="OriginalPSO", optim_params=swarm, verbose=False, seed=0
    )
    began = time.perf_counter()
    model.fit(Z, t)
    return {"seconds": time.perf_counter() - began, "rmse": rmse(model.predict(Z_test).ravel() - t_test)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer = {"torch": torch_lm, "mealpy": mealpy_ssa, "evorbf": evorbf_pso}[sys.argv[1]]
    print(json.dumps(peer(**np.load(sys.argv[2]))))
