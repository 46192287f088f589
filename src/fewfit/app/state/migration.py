"""Work that an earlier release kept, as today's state."""

import json
from collections.abc import Callable

from fewfit.app.state.source import Reading
from fewfit.app.state.stored import Change, Edits, State, Upload


def restore(kept: bytes, read: Callable[[Upload], Reading]) -> State:
    """Up to 0.2.0, results that were typed but not saved stood under `entries`, by their rows' positions."""
    state, entries = State.model_validate_json(kept), json.loads(kept).get("entries", {})
    typed = [(int(at), name, text) for name, texts in entries.items() for at, text in texts.items() if text]
    if typed and state.table and (reading := read(state.table)).raw:
        rows = reading.raw.rows.tolist()
        done = [Change(cells={rows[at]: {name: text}}) for at, name, text in typed if at < len(rows)]
        state.edits[reading.key] = Edits(done=done)
    return state
