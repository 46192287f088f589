"""The usual laws by name. Each is a formula in x and y. This loads no numerical library, so help is quick."""

import re
from typing import NamedTuple


class NamedLaw(NamedTuple):
    formula: str
    source: str


LAWS = {
    # Ea is in kJ/mol. For a life, which falls with the temperature, the law is written as ARRHENIUS_LIFE.
    "arrhenius": NamedLaw("log(y) = log(A*exp(-Ea/(0.008314462618*x)))", "Arrhenius (1889)"),
    "power": NamedLaw("a*x^b", "Huxley (1932)"),
    "basquin": NamedLaw("log10(y) = A - m*log10(x)", "Basquin (1910)"),
    "langmuir": NamedLaw("qmax*K*x/(1 + K*x); K > 0", "Langmuir (1918)"),
    "freundlich": NamedLaw("KF*x^(1/n)", "Freundlich (1906)"),
    "michaelis-menten": NamedLaw("Vmax*x/(Km + x); Km > 0", "Michaelis and Menten (1913)"),
    "first-order": NamedLaw("C0*exp(-k*x)", "Wilhelmy (1850)"),
    "second-order": NamedLaw("C0/(1 + k*C0*x)", "van 't Hoff (1884)"),
    "pseudo-first-order": NamedLaw("qe*(1 - exp(-k1*x))", "Lagergren (1898)"),
    "pseudo-second-order": NamedLaw("k2*qe^2*x/(1 + k2*qe*x); k2 > 0; qe > 0", "Ho and McKay (1999)"),
    "logistic": NamedLaw("ymax/(1 + exp(-k*(x - x0)))", "Verhulst (1838)"),
    "four-parameter-logistic": NamedLaw(
        "end + (start - end)/(1 + (x/EC50)^hill); EC50 > 0; hill > 0", "Hill (1910)"
    ),
    "weibull": NamedLaw("ymax*(1 - exp(-(x/scale)^shape))", "Weibull (1951)"),
    "gompertz": NamedLaw("ymax*exp(-exp(-k*(x - x0)))", "Gompertz (1825)"),
}
ARRHENIUS_LIFE = "log(y) = log(A*exp(Ea/(8.617333262e-05*x)))"  # Ea is in eV
_CALLED = re.compile(r"\s*([\w\s-]+?)\s*(?:[(（](.*)[)）])?\s*")
_WITH_UNIT = ("arrhenius-celsius", "arrhenius-kelvin")
_SPELLINGS = {"4pl": "four-parameter-logistic", "power-law": "power"}


def named_law(text: str) -> tuple[str, str] | None:
    """Find the law that a formula names, with what stands in its brackets, as in langmuir(Ce)."""
    if not (called := _CALLED.fullmatch(re.split("[;；]", text)[0][:200])):
        return None
    name = re.sub(r"[\s_-]+", "-", called[1].lower())
    name, argument = _SPELLINGS.get(name, name), (called[2] or "").strip()
    return (name, argument) if name in (*LAWS, *_WITH_UNIT) else None


def law_called(name: str) -> NamedLaw:
    return LAWS["arrhenius" if name in _WITH_UNIT else name]
