"""`python -m oddsladder.pipeline.worker FILE CORES STEP [MODEL [PART]]` runs one job of a plan that is checked."""

import sys
from pathlib import Path

from oddsladder.pipeline.opening import reopen_plan
from oddsladder.pipeline.running import run_job

if __name__ == "__main__":
    try:
        run_job(reopen_plan(Path(sys.argv[1]), Path.cwd()), tuple(sys.argv[3:]), int(sys.argv[2]))
    except (Exception, KeyboardInterrupt):  # the job's log has the cause
        sys.exit(1)
