"""All that the user has chosen and found in one piece of work, as it is kept on disk.

Pages are drawn from this, and nothing else is used. A number is kept as the text that was typed, and read
when it is needed. Each result holds the question that it answers, so it can tell when that has changed.
"""

from typing import Any, Literal

from pydantic import BaseModel

Texts = dict[str, str]  # one sentence, by language
Question = dict[str, Any]
Kind = Literal["train", "forecast"]


class Upload(BaseModel):
    name: str  # the user's, which is only ever shown
    file: str  # ours, from a hash of the content
    reading: dict[str, Any] = {}


class Change(BaseModel):
    """One step in the run sheet. A run is known by its row in the file, or if it was added by −1, −2…"""

    cells: dict[int, dict[str, float | str]] = {}  # by run and column. Text is as it was typed.
    added: list[int] = []
    removed: list[int] = []


class Edits(BaseModel):
    """All that was done to one table in the run sheet. Its file is never changed."""

    done: list[Change] = []
    undone: list[Change] = []
    confirmed: list[tuple[int, str, str]] = []  # entries that are far out, but right: run, column and text


class FlagChoice(BaseModel):
    column: str
    values: list[str] = []  # those that mark a limit


class Roles(BaseModel):
    """What is left empty is assumed, and asked about if it matters."""

    targets: list[str] = []
    inputs: list[str] = []
    ignore: list[str] = []
    results: list[str] = []  # those of `ignore` that are left out because they are results
    settable: list[str] = []
    measured: list[str] = []
    category: list[str] = []
    block: list[str] = []
    log: list[str] = []
    missing: dict[str, list[float]] = {}
    blank: dict[str, float | str] = {}
    typo: dict[str, list[float]] = {}
    time: str | None = None
    group: list[str] = []
    ungrouped: bool = False
    split: Literal["automatic", "ordered", "unordered", "independent"] = "automatic"
    bounds: dict[str, list[str]] = {}  # the rest are by response
    rises: dict[str, list[str]] = {}
    falls: dict[str, list[str]] = {}
    censored: dict[str, FlagChoice] = {}
    undetected: dict[str, FlagChoice] = {}
    event: dict[str, str] = {}
    trials: dict[str, str] = {}  # a column, or a number


class Outcomes(BaseModel):
    """`event` and `trials` of a table that was set aside. Another table's values may mean something else."""

    event: dict[str, str] = {}
    trials: dict[str, str] = {}


class Training(BaseModel):
    models: list[str] | None = None  # None is the usual ones
    favourite: str = ""  # to save, whenever it is among the models
    against: list[str] = []
    terms: str = ""  # of the response surface: a preset, "list", or "" to leave it to the runs
    listed_terms: str = ""
    effort: str = "normal"
    folds: str = ""
    holdout: str = ""  # in percent
    repeats: str = ""
    seed: str = "0"
    params: dict[str, dict[str, str]] = {}  # by model and name


class Formulas(BaseModel):
    """Those of one table."""

    texts: list[str] = [""]  # one for each box
    sd: str | None = None  # the column that weights their rows
    find: bool = False  # whether to search for one, if none is given

    @property
    def given(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(str.strip, self.texts))))


class Ahead(BaseModel):
    horizon: str = "3"
    present: bool = False  # a soft sensor, whatever the horizon
    known: list[str] = []
    every: str = ""
    filled: Literal["", "held", "interpolated", "none"] = ""
    above: str = ""
    below: str = ""

    def sampling(self) -> Question:
        return {name: text for name, text in (("every", self.every.strip()), ("filled", self.filled)) if text}


class Term(BaseModel):
    name: str | None = None
    weight: str = "1"


class GoalForm(BaseModel):
    kind: Literal["maximize", "minimize", "match"] = "maximize"
    terms: list[Term]
    value: str = ""  # to match


class ConditionForm(BaseModel):
    terms: list[Term]
    relation: Literal[">=", "<=", "="] = ">="
    limit: str = ""
    value: str = ""  # which a pass or fail must have, in place of the relation and the limit


class KeptWindow(BaseModel):
    ranges: dict[str, list[Any]] = {}  # by column; none if the setting lacks the minimum chance
    inputs: list[str]  # that it can be drawn over
    axes: list[str]  # that it is drawn over
    figure: Texts  # as SVG
    picture: Texts  # the file that holds it as PNG


class KeptAnswer(BaseModel):
    question: Question
    error: Texts = {}
    settings: dict[str, list[Any]] = {}  # by column
    added: list[str] = []  # the columns that hold figures, and not settings
    notes: list[Texts] = []
    figure: Texts = {}  # as SVG
    picture: Texts = {}  # the file that holds it as PNG
    window: KeptWindow | None = None


class Scenario(BaseModel):
    """The inputs as the user has set them, and what is asked of the optimizer."""

    values: dict[str, str] = {}
    locked: list[str] = []
    limits: dict[str, list[str]] = {}
    steps: dict[str, str] = {}
    tolerances: dict[str, str] = {}
    axes: list[str] = []  # of the window's figure
    goals: list[GoalForm] | None = None  # None is the highest first response
    rules: list[ConditionForm] = []
    min_chance: str = "90"  # in percent
    extrapolate: bool = False
    count: str = "4"  # of the next runs
    candidates: Upload | None = None
    response: str = ""  # whose curves are drawn
    answers: dict[str, KeptAnswer] = {}  # "best" and "next"


class FactorForm(BaseModel):
    name: str = ""
    kind: Literal["range", "int", "log", "categories"] = "range"
    low: str = ""
    high: str = ""
    categories: str = ""


class DesignForm(BaseModel):
    factors: list[FactorForm] = [FactorForm(), FactorForm()]
    responses: list[str] = [""]
    kind: str = "space-filling"
    runs: str = ""
    rules: list[ConditionForm] = []


class NewRows(BaseModel):
    upload: Upload | None = None
    uses_table: bool = False  # the work's table as it now stands, in place of an upload
    job: Literal["predict", "check"] = "predict"
    level: float = 0.9
    explain: bool = False
    solve_for: str | None = None
    replicates: str | None = None
    limits: dict[str, list[str]] = {}  # by response: the values to be below, and above
    tolerances: dict[str, str] = {}


class Run(BaseModel):
    folder: str
    kind: Kind
    question: Question
    table: str
    when: str
    models: list[str] = []  # the first is the one that its report describes
    data: str = ""  # a hash of the rows that it was trained on
    edited: Upload | None = None  # its table, if that differs from the user's file


class Failure(BaseModel):
    question: Question
    reason: Texts


class Followed(BaseModel):
    """The table and the model that the choices are about. When either changes, choices may be dropped."""

    key: str = ""  # of the table
    table: Upload | None = None
    columns: list[str] = []
    model: str = ""
    responses: list[str] = []
    dropped: dict[Literal["table", "model"], list[Texts]] = {}


class State(BaseModel):
    table: Upload | None = None
    pending: Upload | None = None  # a file that cannot be read yet, and so has not replaced the table
    earlier: dict[str, Upload] = {}  # tables, by their keys
    edits: dict[str, Edits] = {}  # the same
    formulas: dict[str, Formulas] = {}  # the same
    outcomes: dict[str, Outcomes] = {}  # the same
    followed: Followed = Followed()
    roles: Roles = Roles()
    training: dict[Kind, Training] = {"train": Training(), "forecast": Training()}
    ahead: Ahead = Ahead()
    runs: list[Run] = []
    failures: dict[Kind, Failure] = {}
    opened: list[Upload] = []  # model files
    model: str = ""  # the key of the one in use, among `Work.models`
    scenario: Scenario = Scenario()
    design: DesignForm = DesignForm()
    new_rows: NewRows = NewRows()
