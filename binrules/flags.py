"""Options spelt as the flags of a command that a user may copy."""

from collections.abc import Mapping


def as_flags(options: Mapping[str, object]) -> list[list[str]]:
    """Return the words of each flag. A list repeats its flag, and None gives none."""
    return [
        _flag(key.replace("_", "-"), each)
        for key, given in options.items()
        for each in (map(str, given) if isinstance(given, list | tuple) else [given])
        if each is not None
    ]


def _flag(name: str, given: object) -> list[str]:
    if isinstance(given, bool):
        return [f"--{name}" if given else f"--no-{name}"]
    return [f"--{name}={given}"] if str(given).startswith("-") else [f"--{name}", str(given)]
