"""Records a release's files and figures. Run it with that release installed.

PYTHONPATH=tests/support python -P -m recorded v0_4
"""

import importlib
import sys

import bj_gym

(version,) = sys.argv[1:]
importlib.import_module(f"recorded.{version}").record()
print(f"recorded {version} with bj-gym {bj_gym.__version__}")
