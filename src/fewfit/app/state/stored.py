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
    """The table's options as the controls keep them. One that is empty is assumed, or asked about."""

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


class Aim(BaseModel):
    """The goal and the spec of one response, or of the cost."""

    goal: Literal["", "maximize", "minimize", "match"] = ""
    value: str = ""  # to match
    low: str = ""
    high: str = ""
    must_be: str = ""  # the spec of a pass or fail


class Cost(Aim):
    name: str = ""
    prices: dict[str, str] = {}  # by input


class GoalForm(BaseModel):
    kind: Literal["maximize", "minimize"] = "maximize"
    terms: list[Term]


class ConditionForm(BaseModel):
    terms: list[Term]
    relation: Literal[">=", "<=", "="] = ">="
    limit: str = ""


class KeptWindow(BaseModel):
    ranges: dict[str, list[Any]] = {}  # by column; none if the setting lacks the minimum chance
    inputs: list[str]  # that it can be drawn over
    axes: list[str]  # that it is drawn over
    figure: Texts  # as SVG


class KeptAnswer(BaseModel):
    question: Question
    error: Texts = {}
    settings: dict[str, list[Any]] = {}  # by column
    added: list[str] = []  # the columns that hold figures, and not settings
    asked: list[Texts] = []  # the question in words
    notes: list[Texts] = []
    figure: Texts = {}  # as SVG
    window: KeptWindow | None = None


class Scenario(BaseModel):
    """The inputs as the user has set them, and what is asked of the optimizer.

    An entry waits unused while the model in use lacks its input or its response.
    """

    values: dict[str, str] = {}
    locked: list[str] = []
    limits: dict[str, list[str]] = {}
    steps: dict[str, str] = {}
    tolerances: dict[str, str] = {}
    axes: list[str] = []  # of the window's figure
    tab: str = "answers"  # beside the curves
    aims: dict[str, Aim] = {}  # by response
    cost: Cost = Cost(goal="minimize")
    goals: list[GoalForm] = []  # further ones, such as an input or a sum of responses
    rules: list[ConditionForm] = []
    min_chance: str = "90"  # in percent
    extrapolate: bool = False
    count: str = "4"  # of the next runs
    candidates: Upload | None = None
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


class Use(BaseModel):
    """What is asked of the models of one table, or of one model from a file."""

    scenario: Scenario = Scenario()
    new_rows: NewRows = NewRows()


class Run(BaseModel):
    folder: str
    kind: Kind
    question: Question
    table: str  # its name
    key: str = ""  # of that table's choices
    when: str
    models: list[str] = []  # the first is the one that its report describes
    data: str = ""  # a hash of the rows that it was trained on
    edited: Upload | None = None  # its table, if that differs from the user's file


class Failure(BaseModel):
    question: Question
    reason: Texts


class Takeover(BaseModel):
    """A notice that choices came from another table, or from another way of reading this one."""

    title: Texts
    dropped: list[Texts] = []


class Choices(BaseModel):
    """All that was chosen for one sheet of one file."""

    table: Upload | None = None  # as it was last read well enough to train on
    title: str = ""
    columns: list[str] = []  # that it then had
    rows: int = 0
    older: str = ""  # the key of the table that it is a newer copy of
    takeover: Takeover | None = None
    undropped: "Choices | None" = None  # from before another way of reading it took columns away
    roles: Roles = Roles()
    formulas: Formulas = Formulas()
    training: dict[Kind, Training] = {"train": Training(), "forecast": Training()}
    ahead: Ahead = Ahead()
    edits: Edits = Edits()
    failures: dict[Kind, Failure] = {}
    model: str = ""  # the one of its own that was last in use


class State(BaseModel):
    table: Upload | None = None
    pending: Upload | None = None  # a file that cannot be read yet, and so has not replaced the table
    key: str = ""  # of the table's choices
    choices: dict[str, Choices] = {"": Choices()}  # the latest in use is last
    runs: list[Run] = []
    opened: list[Upload] = []  # model files
    model: str = ""  # the key of the one in use, among `Work.models`
    uses: dict[str, Use] = {}  # by the key of a table's choices, or by a model file
    design: DesignForm = DesignForm()

    @property
    def chosen(self) -> Choices:
        return self.choices[self.key]

    @property
    def roles(self) -> Roles:
        return self.chosen.roles

    @property
    def training(self) -> dict[Kind, Training]:
        return self.chosen.training

    @property
    def ahead(self) -> Ahead:
        return self.chosen.ahead

    @property
    def scenario(self) -> Scenario:
        return self.use_of(self.model_key).scenario

    @property
    def new_rows(self) -> NewRows:
        return self.use_of(self.model_key).new_rows

    @property
    def model_key(self) -> str:
        """The key of the table that the model in use has learned, or else the model's own."""
        folder = self.model.partition("/")[0]
        return next((run.key for run in self.runs if run.folder == folder), self.model)

    def lineage(self, key: str) -> list[str]:
        """List this key, and then those of the table's older copies."""
        older = self.choices[key].older if key in self.choices else ""
        return [key, *(self.lineage(older) if older else ())]

    def use_of(self, key: str) -> Use:
        """A newer copy starts from the older one's as that stands when the newer has its first model."""
        if key not in self.uses:
            older = next((self.uses[each] for each in self.lineage(key) if each in self.uses), Use())
            self.uses[key] = older.model_copy(deep=True)
        return self.uses[key]
