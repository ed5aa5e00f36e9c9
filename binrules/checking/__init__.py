"""Whether specs, their evidence and the files generated from them are in step."""

from binrules.checking.project import Checked, check

__all__ = ["Checked", "check"]
