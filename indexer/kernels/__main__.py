"""`python -m indexer.kernels [FOLDER]` compiles the kernels for other processes to load."""

import sys
from pathlib import Path

from indexer.kernels import compiling

compiling.load(Path(sys.argv[1]) if sys.argv[1:] else None)
