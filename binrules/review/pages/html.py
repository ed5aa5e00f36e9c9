"""Pages and tables as HTML that needs no script and no other file."""

from collections.abc import Iterable

import binrules
from binrules.review.pages.page import Page
from binrules.review.pages.svg import Picture
from binrules.review.tables import Grid, binnings, summary_grids
from binrules.review.tables.lettering import legible
from binrules.spec import Spec
from binrules.targets.templating import fill


def page_html(page: Page) -> str:
    helpers = {"legible": legible, "Picture": Picture}
    return fill("report/page.html.j2", page=page, version=binrules.__version__, **helpers)


def to_html(spec: Spec) -> str:
    """A spec's tables as a fragment of HTML, as Jupyter shows them."""
    return fragment(summary_grids(spec).values(), [each.grid for each in binnings(spec)])


def fragment(grids: Iterable[Grid], folded: Iterable[Grid]) -> str:
    """For a notebook: the `folded` tables open on a click."""
    shown = [grid for grid in grids if not grid.is_empty]
    return fill("report/fragment.html.j2", grids=shown, folded=folded, legible=legible)
