"""The options that say how to read a user's items, grades and votes. Each is declared here, once.

The commands' options, the keywords of the Python interface, and their help are made from these
fields. A study's dataset is read with the same options.
"""

import os
from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from enum import Enum, auto
from pathlib import Path
from typing import Any

from ordcore.inputs.folders import is_folder, may_have_votes, visible_files


class Form(Enum):
    """How a user gives an option's value."""

    NAME = auto()
    # Several names. The option is repeated, so a name may have a comma in it.
    NAMES = auto()
    # Several names, with commas between them or by repeating the option.
    COMMA_LIST = auto()
    # The same for KEY=VALUE; or in Python, a dict.
    PAIRS = auto()
    # A path; or in Python, also a DataFrame or an array.
    FILE = auto()
    FILES = auto()
    # On, off, or left open.
    SWITCH = auto()


FITTING = ("grade", "suggest", "budget")
ALSO_RANK, ALSO_PREDICT = (*FITTING, "rank"), (*FITTING, "predict")
ALSO_EXPLAIN, BUT_PREDICT = (*FITTING, "explain"), (*ALSO_RANK, "explain")
ALL = (*BUT_PREDICT, "predict")


def _option(form: Form, metavar: str, help: str, commands: Sequence[str] = FITTING) -> Any:
    facts = {"form": form, "metavar": metavar, "help": help, "commands": commands}
    if form in (Form.NAME, Form.FILE, Form.SWITCH):
        return field(default=None, metadata=facts)
    return field(default_factory=list, metadata=facts)


@dataclass
class Options:
    # A path or a DataFrame.
    items: Any = None
    label: list[str] = _option(
        Form.NAMES, "COL", "The grades; blank where unknown. Repeat for each grader.", ALSO_EXPLAIN
    )
    id: str | None = _option(Form.NAME, "COL", "The ids that the votes use.", BUT_PREDICT)
    order: list[str] = _option(
        Form.COMMA_LIST, "LOW,..,HIGH", "The grades, lowest first.", ALSO_EXPLAIN
    )
    comparisons: list[Any] = _option(
        Form.FILES,
        "VOTES",
        "Votes, rankings or answered questions. Repeatable.",
        (*ALSO_PREDICT, "explain"),
    )
    grades: Any = _option(
        Form.FILE, "FILE", "Several graders' marks, as rows of item, grader, grade.", ALSO_EXPLAIN
    )
    grade_columns: list[tuple[str, str]] = _option(
        Form.PAIRS,
        "ROLE=COL,..",
        "For --grades with other headers: item=COL,grader=COL,grade=COL.",
        ALSO_EXPLAIN,
    )
    add_items: bool | None = _option(
        Form.SWITCH,
        "",
        "The list of items is partial: add the others that the votes or marks name. The default "
        "for a list that has only ids and grades, all of them given.",
        ALSO_RANK,
    )
    group: str | None = _option(
        Form.NAME, "COL", "The prompt, batch or class. Ids may repeat between them.", BUT_PREDICT
    )
    vote_columns: list[tuple[str, str]] = _option(
        Form.PAIRS,
        "ROLE=COL,..",
        "For votes in another layout, such as first=COL,second=COL,choice=COL. In place of choice: "
        "first_score,second_score,better; first_wins,second_wins,ties; first_probability, "
        "second_probability or preference. Or winner,loser; ranking,item,rank; rank_of; place; or "
        "best,worst,shown. Also rater, count, strength, group, unranked and proxy_probability; and "
        "if_first, "
        "if_second, if_tie, if_skip and if_unplaced for the words of the answers.",
        ALL,
    )
    sided: bool | None = _option(
        Form.SWITCH,
        "",
        "The first item was shown first, or on the left: remove any bias for a side. The "
        "default for model_a,model_b and left,right.",
        ALL,
    )
    drop_rater: list[str] = _option(
        Form.NAMES, "NAME", "Leave out this rater's votes. Repeatable.", ALL
    )
    cluster: str | None = _option(
        Form.NAME,
        "COL",
        "Votes that share this value, such as a prompt, are not independent. A column such as "
        "prompt, prompt_id or question_id is found by itself.",
        BUT_PREDICT,
    )
    control: list[str] = _option(
        Form.NAMES,
        "NAME",
        "Estimate and remove the effect of NAME_a and NAME_b in the votes, or of a column of the "
        "items, such as length. Repeatable.",
        BUT_PREDICT,
    )
    proxy: list[str] = _option(
        Form.NAMES,
        "RATER",
        "A machine judge or a novice, or a column of its answers. Its votes inform the scale, and "
        "the others' define it. Repeatable.",
        ALSO_RANK,
    )
    cohort: str | None = _option(
        Form.NAME,
        "COL",
        "A column of the items, such as a year, whose values each have a level of their own.",
        ALSO_RANK,
    )
    anchors: Any = _option(
        Form.FILE, "FILE", "Scores that stay fixed: id, score. An earlier output serves.", ["rank"]
    )
    by: str | None = _option(
        Form.NAME,
        "COL",
        "A result for each value: its shares of the grades, or its own board.",
        ["grade", "rank"],
    )
    baseline: str | None = _option(
        Form.NAME, "ID", "Add each item's chance of beating this one, and a rating.", ["rank"]
    )
    text: list[str] = _option(
        Form.COMMA_LIST,
        "COL,..",
        "Free text. Reports show it, and grades are learned from it. `explain` leaves it out.",
        BUT_PREDICT,
    )
    encoder: str | None = _option(
        Form.NAME,
        "NAME_OR_FOLDER",
        "A pretrained model that also reads the texts, such as intfloat/e5-base-v2. A saved model "
        "needs it only if its own has moved.",
        ALSO_PREDICT,
    )
    # A study's dataset may have several such columns.
    images: str | list[str] | None = _option(
        Form.NAME, "COL", "Paths of pictures, relative to the items file.", ALSO_RANK
    )
    image_encoder: str | None = _option(
        Form.NAME,
        "NAME_OR_FOLDER",
        "A pretrained model that looks at the pictures, such as microsoft/resnet-50. A saved model "
        "needs it only if its own has moved.",
        ALSO_PREDICT,
    )
    features: Any = _option(
        Form.FILE, "FILE", "A .npy array of embeddings, with a row for each item.", ALSO_PREDICT
    )
    privileged: list[str] = _option(
        Form.COMMA_LIST, "COL,..", "Known in training only, for graded items or for others too."
    )
    ignore: list[str] = _option(Form.COMMA_LIST, "COL,..", "Not features.", ALSO_EXPLAIN)
    numeric: list[str] = _option(
        Form.COMMA_LIST, "COL,..", "Numbers, though they look like ids.", ALSO_EXPLAIN
    )
    categorical: list[str] = _option(
        Form.COMMA_LIST, "COL,..", "Categories, though they look like numbers.", ALSO_EXPLAIN
    )
    nominal: list[str] = _option(
        Form.COMMA_LIST, "COL,..", "Columns with an effect of their own at each cut.", ["explain"]
    )
    random: str | None = _option(
        Form.NAME,
        "COL",
        "A subject, judge or site with several rows, whose values each have a random effect.",
        ["explain"],
    )
    count: str | None = _option(
        Form.NAME, "COL", "How many equal items each row stands for.", ["explain"]
    )
    reference: list[tuple[str, str]] = _option(
        Form.PAIRS,
        "COL=LEVEL,..",
        "The level that a column's others are compared with. By default it is the first.",
        ["explain"],
    )
    sheet: list[str] = _option(
        Form.NAMES, "NAME", "A workbook's sheet, where several fit. Repeatable.", ALL
    )
    encoding: str | None = _option(
        Form.NAME, "NAME", "Of text files not in UTF-8, such as cp1250.", ALL
    )

    @property
    def files(self) -> list[Path]:
        """Those that will be read."""
        sources = [self.items, *self.comparisons, self.grades, self.features, self.anchors]
        for folder in filter(is_folder, self.comparisons):
            sources += filter(may_have_votes, visible_files(Path(folder)))
        return [Path(each) for each in sources if isinstance(each, str | os.PathLike)]

    @property
    def encoders(self) -> dict[str, str]:
        """Those that are named, by their options."""
        named = {"encoder": self.encoder, "image_encoder": self.image_encoder}
        return {option: name for option, name in named.items() if name}


def options_of(command: str) -> list[Field[Any]]:
    return [each for each in fields(Options) if command in each.metadata.get("commands", ())]


def listed(names: str | Sequence[str] | None) -> list[str]:
    """Where one name may stand for a list of them."""
    return [names] if isinstance(names, str) else list(names or [])
