"""`fewfit.inspect`"""

from fewfit.api.arrays import with_named_target
from fewfit.api.options import InspectOptions, taking
from fewfit.data import as_table
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.estimators.catalog import LINEAR
from fewfit.messages import InputError
from fewfit.options import TableOptions, picked
from fewfit.runtime import collecting_notes, note
from fewfit.study.inspection import Inspection


@taking(InspectOptions)
def inspect(options: InspectOptions) -> Inspection:
    """Show how a table is read: its columns, what `compare` would use, and what it would ask.

    Parameters
    ----------
    data : DataFrame, path, dict or array
        The table.
    target : str, list of str, Series or array, optional
        As in `compare`.
    """
    options = with_named_target(options)
    table, given = as_table(options.data, **options.reading or {}), picked(options, TableOptions)
    with collecting_notes() as notes:
        try:
            found, questions = prepare(table, Stated(**given)), None
            # The folds and the quick model are slow to import, so they wait until they are needed.
            if any(given.values()):  # some options clash only when the folds are made
                from fewfit.study.folds import plan_fit
                from fewfit.study.settings import Settings

                plan_fit(found.dataset, Settings(models=(LINEAR,)))
            if found.doubts:
                from fewfit.study.questions import ask

                questions = ask(found.doubts, found.dataset, found.if_answered)
            return Inspection(table, found.dataset, questions or (), tuple(notes))
        except InputError as error:
            if any(given.values()):
                raise
            note("fit would stop here: {reason}", reason=error.message)
    return Inspection(table, None, (), tuple(notes))
