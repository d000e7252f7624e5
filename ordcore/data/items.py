"""The items: what is graded, ranked and voted on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ordcore.data.votes import Comparisons


@dataclass
class Items:
    """Their names and groups. Everything else refers to an item by its row here."""

    # Where ids repeat from group to group, these include the group.
    ids: list[str]
    # As the user's file has them.
    written_ids: list[str]
    # None if the items are only numbered.
    id_column: str | None = None
    group_column: str | None = None
    # Each item's group, in the form in which groups are compared, and as written. Without groups
    # both lists are empty.
    groups: list[str] = field(default_factory=list)
    written_groups: list[str] = field(default_factory=list)
    # Whether ids repeat from group to group, as a model's name does from prompt to prompt.
    is_by_group: bool = False
    # Each item's cohort, if they are stated.
    cohorts: list[str] = field(default_factory=list)

    @classmethod
    def named(cls, names: Iterable[object]) -> Self:
        ids = list(map(str, names))
        return cls(ids, list(ids))

    def __len__(self) -> int:
        return len(self.ids)

    def voted_on(self, votes: Comparisons) -> Comparisons:
        """The votes, with these items' ids and groups, and as yet no features."""
        return votes.changed(
            items=np.empty((len(self), 0)),
            ids=np.array(self.ids, object),
            groups=np.array(self.groups, object) if self.groups else None,
            cohorts=np.array(self.cohorts, object) if self.cohorts else None,
        )
