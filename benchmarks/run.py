"""Every benchmark, or those named, beside the peers: python -m benchmarks.run [NAME...]"""

import argparse
import compileall
import subprocess
import sys

from benchmarks.common import PEERS, ROOT

BENCHMARKS = [
    "binning",
    "profiling",
    "scoring",
    "scorecard",
    "selection",
    "generated",
    "decisions",
    "commands",
    "files",
    "accuracy",
    "pairs",
    "stability",
    "losses",
    "rejects",
    "review",
    "reports",
    "ui",
    "estimators",
    "shapes",
    "scale",
]
REQUIREMENTS = {
    "optbinning": ["optbinning==1.0.0", "pyarrow"],
    "fastbinning": ["fastbinning==0.0.3", "pandas"],
    "lightgbm": ["lightgbm==4.7.0", "interpret-core==0.7.8", "pandas"],
    "hscredit": ["hscredit==0.1.2"],
}
_FINDS = "import importlib.util as u, sys; sys.exit(not u.find_spec({!r}))"


def install_missing_peers() -> None:
    for peer, requirements in REQUIREMENTS.items():
        python = PEERS / peer / "bin" / "python"
        found = python.exists() and not subprocess.call([python, "-c", _FINDS.format(peer)])
        if not found:
            print(f"Installing {peer} in {PEERS / peer}", file=sys.stderr)
            subprocess.check_call([sys.executable, "-m", "venv", PEERS / peer])
            subprocess.check_call([python, "-m", "pip", "install", "-q", *requirements])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    install_missing_peers()
    compileall.compile_dir(ROOT / "binrules", quiet=1)  # As pip does when it installs.
    for name in names:
        print(f"\n## {name}\n", flush=True)
        # A process each, so that none inherits another's caches or memory.
        subprocess.check_call([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT)


if __name__ == "__main__":
    main()
