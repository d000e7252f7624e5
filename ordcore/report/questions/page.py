"""The page on which a rater answers questions. It is one file, and needs no network."""

from typing import Any

from ordcore.core.errors import InputError
from ordcore.core.files import value_hash
from ordcore.inputs.votes.question_sheets import (
    BEFORE_SITTING,
    FORMAT,
    RATER,
    ROUND,
    SAVED,
    VERSION,
)
from ordcore.report.cells import for_spreadsheet
from ordcore.report.html import data_url, render
from ordcore.report.questions.pictures import ShownPicture, shown_picture
from ordcore.report.questions.questionnaire import Questionnaire

MAX_PAGE_BYTES = 200_000_000
LONGEST_SIDE = 1600


def question_pages(questionnaire: Questionnaire) -> tuple[list[bytes], list[str]]:
    """A page for each rater, and remarks for whoever hands them out."""
    if not questionnaire.questions:
        raise InputError("No question is left to ask, so there is no page to write.")
    if questionnaire.has_labels and not questionnaire.scale:
        raise InputError(
            "A page offers the grades for its label questions, but the scale is not known. List "
            "it from low to high in --order, or ask only for pairs with --labels 0."
        )
    pictures: dict[int, ShownPicture] = {}
    pages = [_page(questionnaire, rater, pictures) for rater in range(len(questionnaire.shares))]
    n_scaled = sum(picture.is_scaled for picture in pictures.values())
    remark = (
        f"Pictures scaled down to {LONGEST_SIDE:,} pixels: {n_scaled:,}. That hides fine noise "
        "and blur. To have those judged, crop the pictures first."
    )
    return pages, [remark] if n_scaled else []


def _page(questionnaire: Questionnaire, rater: int, pictures: dict[int, ShownPicture]) -> bytes:
    share = questionnaire.shares[rater]
    # Numbered as they first come up, since the items' own order may follow their grades.
    items = dict.fromkeys(item for question in share for item in question)
    number = {item: at for at, item in enumerate(items)}
    scale = questionnaire.scale if questionnaire.has_labels else []
    data: dict[str, Any] = {
        "header": list(map(for_spreadsheet, [*questionnaire.header, RATER, SAVED, ROUND, VERSION])),
        "beforeSitting": questionnaire.round + BEFORE_SITTING,
        "format": FORMAT,
        "scale": [{"shown": grade, "saved": for_spreadsheet(grade)} for grade in scale],
        "pairQuestion": questionnaire.pair_question,
        "titles": questionnaire.project.roles.texts,
        "items": _items(questionnaire, list(items), pictures),
        "questions": [[number[item] for item in question] for question in share],
    }
    data["page"] = value_hash(data)[:16]
    page = render("questions.html", data=data)
    if len(page) > MAX_PAGE_BYTES:
        raise _too_large(len(page))
    return page


def _items(
    questionnaire: Questionnaire, items: list[int], pictures: dict[int, ShownPicture]
) -> list[dict[str, Any]]:
    """`pictures` keeps those that were made, for the next rater's page."""
    project, names = questionnaire.project, questionnaire.project.items
    entries: list[dict[str, Any]] = []
    size = 0
    for item in items:
        groups = [] if names.group_column is None else [names.written_groups[item]]
        entry = {
            "id": for_spreadsheet(names.written_ids[item]),
            "group": list(map(for_spreadsheet, groups)),
            "texts": questionnaire.texts(item),
        }
        entries.append(entry)
        if project.pictures:
            if item not in pictures:
                pictures[item] = shown_picture(project.pictures[item], LONGEST_SIDE, "WEBP")
            picture = pictures[item]
            entry["picture"] = data_url(picture.content, picture.media_type)
            if (size := size + len(entry["picture"])) > MAX_PAGE_BYTES:
                raise _too_large(size * len(items) // len(entries))
    return entries


def _too_large(size: int) -> InputError:
    return InputError(
        f"A page would take about {size / 1e6:,.0f} MB, and the limit is "
        f"{MAX_PAGE_BYTES / 1e6:,.0f} MB. Put fewer items on each, with more --raters or less "
        "--spend; or make the pictures smaller."
    )
