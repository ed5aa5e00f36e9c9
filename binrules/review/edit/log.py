"""The log of edits, which says in the words of `diff` what each one changed."""

from binrules.review.diff.changes import edited_facts
from binrules.spec import Spec, from_dict, limits
from binrules.spec.segments import card_of

_WHOLE_FEATURE = {"add": "added to the card", "drop": "dropped from the card"}


def logged(
    old: Spec, new: Spec, feature: str, segment: str | None, action: str, why: str | None
) -> Spec:
    """Return the `new` spec with the edit in its log, unless nothing has changed."""
    if new == old:
        return new
    before, after = card_of(old, segment), card_of(new, segment)
    change = _WHOLE_FEATURE.get(action) or "; ".join(
        f"{each.what}: {each.old or 'none'} → {each.new or 'none'}"
        for each in edited_facts(before, after, feature)
    )
    entry = {"feature": feature, "segment": segment, "action": action, "why": why or None}
    edits = [*new.edits, entry | {"change": change[: limits.TEXT_LENGTH] or action}]
    return from_dict(vars(new) | {"edits": edits}, "The edited spec")
