"""What jobs that share a process need not compute twice. Every entry is the same as a fresh process would find."""

from oddsladder.memo import Memo

SAMPLES = Memo()  # by the hash of what decides the sample; the check before a run leaves them here
LOADED = Memo(most=4)  # samples read back from result files
REPORT = Memo()  # the document's body, which every export shares
