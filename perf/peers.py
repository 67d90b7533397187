"""Environments of their own, under .peers/, for the libraries whose pins clash with ours."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
OURS = "ours"  # the environment that runs this, for a peer that is among our dependencies
_REQUIREMENTS = {
    # RecTools holds NumPy at version 1, which later releases of pyarrow refuse.
    "rectools": ["rectools==0.19.0", "pytrec-eval-terrier==0.5.11", "pyarrow<22"],
    # Apart, since RecTools imports torch wherever it finds it, which would slow its other rows.
    "rectools-torch": ["torch==2.13.0", "rectools[torch]==0.19.0", "pyarrow<22"],
    "recommenders": ["torch==2.13.0", "-e", ".[recommenders]", "pytest", "hypothesis"],
    "lenskit": ["lenskit==2026.4.0"],
    # The last release for Python 3.11.
    "lenskit-2025": ["torch==2.13.0", "lenskit==2025.8.1"],
    # RecBole does not import with later releases of these.
    "recbole": [
        "torch==2.13.0",
        "recbole==1.2.1",
        "numpy<2",
        "scipy<1.13",
        "pandas<2.2",
        "setuptools<81",
        "kmeans-pytorch",
    ],
}


def peer_python(name: str) -> str:
    """The interpreter of a peer's environment, which is made on first use."""
    if name == OURS:
        return sys.executable
    folder = ROOT / ".peers" / name
    python = str(folder / "bin" / "python")
    stamp = folder / "installed"
    wanted = " ".join(_REQUIREMENTS[name])
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {wanted} into {folder}", file=sys.stderr)
        if not Path(python).exists():
            subprocess.run([_base_python(name), "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_REQUIREMENTS[name]], check=True, cwd=ROOT)
        stamp.write_text(wanted)
    return python


def _base_python(name: str) -> str:
    if name != "lenskit" or sys.version_info >= (3, 12, 5):
        return sys.executable
    if "LENSKIT_PYTHON" not in os.environ:
        sys.exit("LensKit 2026.4 needs Python 3.12.5 or later. Name one, as in: make parity LENSKIT_PYTHON=python3.13")
    return os.environ["LENSKIT_PYTHON"]
