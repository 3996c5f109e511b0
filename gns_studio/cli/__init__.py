"""The command line. Commands import their work late, so that --help is quick."""

import os

# Our matrices are small: more threads would only spin, on cores that the window or torch could use.
# numpy reads this as it is imported, which the commands' modules do.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
