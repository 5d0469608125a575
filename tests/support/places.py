import multiprocessing
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
START_METHOD = "fork" if "fork" in multiprocessing.get_all_start_methods() else "spawn"
"""The quickest way to start a process on this system."""
