"""Which random specs a target must refuse, worked out from their plain JSON."""

import re


def pmml_refusal(document):
    """Words of the error that PMML must give, or None if it must hold the card."""
    if "base_points" not in document:
        return "needs points"
    taken = {"score", "band"} if "bands" in document else {"score"}
    if taken.intersection(_columns(document["features"])):
        return "of its own"
    if re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "".join(_written(document))):
        return "control character"
    return None


def _columns(splits):
    for split in splits:
        yield split["name"]
        yield from _columns(cell["split"] for cell in split["bins"] if "split" in cell)


def _written(node):
    """Every text but a reason's, which PMML leaves out."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for each in node:
            yield from _written(each)
    elif isinstance(node, dict):
        yield from _written([value for key, value in node.items() if key != "reason"])
