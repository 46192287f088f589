"""The papers that a methods paragraph cites. In a message, each is shown as its number."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_cited: ContextVar[list["Reference"]] = ContextVar("cited")


@dataclass(frozen=True)
class Reference:
    authors: str  # with the year
    title: str
    doi: str

    def __format__(self, spec: str) -> str:
        if (cited := _cited.get(None)) is None:
            return f"[{self.authors}]"
        if self not in cited:
            cited.append(self)
        return f"[{cited.index(self) + 1}]"

    @property
    def entry(self) -> str:
        return f"{self} {self.authors}. {self.title}. doi:{self.doi}"


@contextmanager
def citing() -> Iterator[list[Reference]]:
    """Number the references as they are first shown inside the block. Yields them in that order."""
    token = _cited.set([])
    try:
        yield _cited.get()
    finally:
        _cited.reset(token)


BOX_COX = Reference(
    "Box GEP, Cox DR (1964)", "An analysis of transformations", "10.1111/j.2517-6161.1964.tb00553.x"
)
TOBIT = Reference(
    "Tobin J (1958)", "Estimation of relationships for limited dependent variables", "10.2307/1907382"
)
STACKING = Reference("Breiman L (1996)", "Stacked regressions", "10.1007/BF00117832")
LEVENBERG_MARQUARDT = Reference(
    "Hagan MT, Menhaj MB (1994)",
    "Training feedforward networks with the Marquardt algorithm",
    "10.1109/72.329697",
)
BAYESIAN_REGULARISATION = Reference(
    "MacKay DJC (1992)", "Bayesian interpolation", "10.1162/neco.1992.4.3.415"
)
RADIAL_NETWORKS = Reference(
    "Moody J, Darken CJ (1989)",
    "Fast learning in networks of locally-tuned processing units",
    "10.1162/neco.1989.1.2.281",
)
PARTICLE_SWARM = Reference(
    "Kennedy J, Eberhart R (1995)", "Particle swarm optimization", "10.1109/ICNN.1995.488968"
)
SPARROW_SEARCH = Reference(
    "Xue J, Shen B (2020)",
    "A novel swarm intelligence optimization approach: sparrow search algorithm",
    "10.1080/21642583.2019.1708830",
)
GENETIC_ALGORITHM = Reference(
    "Holland JH (1992)", "Adaptation in Natural and Artificial Systems", "10.7551/mitpress/1090.001.0001"
)
RESPONSE_SURFACES = Reference(
    "Box GEP, Wilson KB (1951)",
    "On the experimental attainment of optimum conditions",
    "10.1111/j.2517-6161.1951.tb00067.x",
)
KENWARD_ROGER = Reference(
    "Kenward MG, Roger JH (1997)",
    "Small sample inference for fixed effects from restricted maximum likelihood",
    "10.2307/2533558",
)
LENTH = Reference(
    "Lenth RV (1989)", "Quick and easy analysis of unreplicated factorials", "10.1080/00401706.1989.10488595"
)
EXTRA_TREES = Reference(
    "Geurts P, Ernst D, Wehenkel L (2006)", "Extremely randomized trees", "10.1007/s10994-006-6226-1"
)
CORRECTED_T_TEST = Reference(
    "Nadeau C, Bengio Y (2003)", "Inference for the generalization error", "10.1023/A:1024068626366"
)
CONFORMAL_PREDICTION = Reference(
    "Lei J, G'Sell M, Rinaldo A, Tibshirani RJ, Wasserman L (2018)",
    "Distribution-free predictive inference for regression",
    "10.1080/01621459.2017.1307116",
)
SHAPLEY_VALUES = Reference(
    "Štrumbelj E, Kononenko I (2014)",
    "Explaining prediction models and individual predictions with feature contributions",
    "10.1007/s10115-013-0679-x",
)
VOLATILITY_UPDATING = Reference(
    "Hull J, White A (1998)",
    "Incorporating volatility updating into the historical simulation method for value-at-risk",
    "10.21314/JOR.1998.001",
)
