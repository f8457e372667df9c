"""Both papers' tables as Markdown, and their figures, beside the same without leakage.

python -m benchmarks.papers [osareh] [wang] [best] [species] [--output FOLDER]

Finished studies are kept in the output folder, so a stopped run resumes. Delete it to start anew.
"""

import argparse
import os
from pathlib import Path

import platformdirs

from benchmarks.papers import osareh, wang
from benchmarks.papers.notebook import Notebook

PARTS = {"osareh": osareh.run, "wang": wang.run, "best": wang.best, "species": wang.species}

cache = os.environ.get("ROTOME_CACHE_DIR") or platformdirs.user_cache_dir("rotome")
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
parser.add_argument("--output", type=Path, default=Path(cache, "papers"))
parser.add_argument("--threads", type=int, default=os.cpu_count())
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {', '.join(unknown)}")
for part in arguments.parts or PARTS:
    PARTS[part](Notebook(arguments.output, arguments.threads))
print(f"\nFigures are in {arguments.output}")
