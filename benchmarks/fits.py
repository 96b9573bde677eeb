"""Times each fit beside its fastest peer, from a data frame in memory to estimates with standard errors."""

import math
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import oddsladder
from harness import HERE, best_time, is_chosen, parser, workload

LEVELS = {"authority": [], "school": [], "cohort": []}
R_PEERS = ("clm", "clm_nominal", "lrm", "clmm", "zeroinfl", "lmer", "mice", "svyglm")
CROSSED = {"random": {"rater": [], "item": []}, "groups": "crossed"}
FAY = {"weight": "w", "replicates": {"columns": "w1..w80", "method": "fay", "rho": 0.5}}
# name, workload, keys, peers
LINES = [
    ("binary", "registry", {"family": "binary"}, ["Logit"]),
    ("ordered", "paper", {"family": "ordered"}, ["clm"]),
    ("ordered", "registry", {"family": "ordered"}, ["lrm"]),
    ("ordered", "wide", {"family": "ordered"}, ["lrm"]),
    ("generalized", "survey", {"family": "generalized"}, ["clm_nominal"]),
    ("multinomial", "registry", {"family": "multinomial"}, ["MNLogit"]),
    ("conditional", "choices", {"family": "conditional", "case": "case", "alternative": "alternative"}, ["xlogit"]),
    (
        "zero-inflated negative binomial",
        "counts",
        {"family": "negative_binomial", "zeros": "inflated"},
        ["ZeroInflatedNegativeBinomialP", "zeroinfl"],
    ),
    ("multilevel ordered, 7 points", "areas", {"family": "ordered", "random": {"area": []}, "points": 7}, ["clmm"]),
    ("multilevel binary, Laplace", "panel", {"family": "binary", "random": {"area": []}, "points": 1}, ["GPBoost"]),
    ("multilevel linear, four levels", "pupils", {"family": "linear", "method": "ml", "random": LEVELS}, ["GPBoost"]),
    (
        "multilevel linear, random slope",
        "pupils",
        {"family": "linear", "method": "ml", "random": LEVELS | {"school": ["x0"]}},
        ["lmer"],
    ),
    ("multilevel multinomial", "areas", {"family": "multinomial", "random": {"area": []}}, []),
    ("20 imputations, pooled ordered", "holes", {"family": "ordered", "impute": 20}, ["mice"]),
    ("binary, 80 replicates", "replicates", {"family": "binary", "design": FAY}, ["svyglm"]),
    ("crossed ordered", "crossed", {"family": "ordered", **CROSSED}, ["clmm"]),
    ("crossed binary", "crossed", {"family": "binary", **CROSSED}, ["GPBoost", "GPBoost_iterative"]),
]


def our_fit(frame: object, predictors: list[str], keys: dict[str, object]) -> float:
    fit = oddsladder.fit(frame, "y", predictors, **keys)
    assert fit.coefficients["std_error"].notna().all()
    return math.nan if fit.loglik is None or "design" in keys else fit.loglik


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--python", default=sys.executable, help="an interpreter that has xlogit and gpboost")
    arguments.add_argument("--alone", action="store_true", help="time no peers")
    options = arguments.parse_args()
    print(
        "| Fit | Workload | Ours (s) | Peer | Peer (s) | Ratio | Our log likelihood minus the peer's |\n"
        + "|---" * 7
        + "|"
    )
    for name, data, keys, peers in LINES:
        if not is_chosen(f"{name} {data}", options):
            continue
        frame, timed = workload(data, options), []
        seconds, loglik = best_time(partial(our_fit, frame, list(frame.filter(regex=r"^x\d")), keys))
        with tempfile.TemporaryDirectory() as scratch:
            for peer in [] if options.alone else peers:
                frame.to_csv(file := Path(scratch) / "data.csv", index=False)
                command = (
                    [options.rscript, HERE / "peers.R"] if peer in R_PEERS else [options.python, HERE / "peers.py"]
                )
                printed = subprocess.run([*command, peer, file], capture_output=True, text=True, check=True).stdout
                timed.append((*map(float, printed.split()[-2:]), peer))
        theirs, their_loglik, peer = min(timed, default=(0, 0, ""))
        beside = (
            (
                f"{peer} | {theirs:.3g} | {theirs / seconds:.1f}× | "
                f"{'' if math.isnan(loglik) else format(loglik - their_loglik, '.0e')}"
            )
            if timed
            else "| | |"
        )
        print(f"| {name} | {data} | {seconds:.3g} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
