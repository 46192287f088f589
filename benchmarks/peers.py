"""The eight usual tools that fewfit's accuracy is measured against. Each runs on one thread."""

import numpy as np
from catboost import CatBoostRegressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor


def standardised(estimator):
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), estimator), transformer=StandardScaler()
    )


def gaussian_process(inputs: int):
    widths = Matern(np.full(inputs, np.sqrt(inputs)), (1e-2, 1e3), nu=2.5)
    return GaussianProcessRegressor(ConstantKernel() * widths + WhiteKernel(0.1, (1e-6, 10)))


def tuned_svr(inputs: int):
    grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / inputs, "epsilon": [0.03, 0.1]}
    return GridSearchCV(
        SVR(), grid, cv=KFold(3, shuffle=True, random_state=0), scoring="neg_mean_squared_error"
    )


# Each maker takes the number of inputs.
PEERS = {
    "ridge": lambda _: standardised(RidgeCV(np.logspace(-4, 4, 33))),
    "random-forest": lambda _: RandomForestRegressor(300, random_state=0),
    "extra-trees": lambda _: ExtraTreesRegressor(300, random_state=0),
    "xgboost": lambda _: XGBRegressor(n_jobs=1, random_state=0),
    "catboost": lambda _: CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False),
    "gp": lambda inputs: standardised(gaussian_process(inputs)),
    "svr": lambda inputs: standardised(tuned_svr(inputs)),
    "mlp": lambda _: standardised(MLPRegressor(max_iter=1000, random_state=0)),
}
