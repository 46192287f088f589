from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated


def make_dataset(data, **stated):
    """Make a dataset with the likelier answer to every doubt."""
    return prepare(data, Stated(**stated)).dataset
