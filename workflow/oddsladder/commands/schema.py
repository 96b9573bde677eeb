"""`oddsladder schema`."""

from argparse import Namespace

from oddsladder.spec.reference import json_schema


def main(options: Namespace) -> int:
    print(json_schema(), end="")
    return 0
