"""Settings for a process that is oddsladder's own."""

import gc
import os


def prepare() -> None:
    # Fits spread over cores by themselves, and idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make about this many objects as they load, and searching those for garbage costs half a second.
    gc.set_threshold(700_000, 50, 50)
