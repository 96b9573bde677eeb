rule fit:
    """Fit one model. For a partial model this includes the search."""
    input:
        glue.sample,
    output:
        f"{MODEL}/fit.json",
        f"{MODEL}/coefficients.csv",
        f"{MODEL}/state.json",
        layout.receipt("fit", "{model}"),
    log:
        layout.log("fit", "{model}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("fit")),
    params:
        glue.key("fit"),
    priority: 2  # other steps wait for it
    threads: glue.threads("fit")
    resources:
        **glue.resources("fit"),
    run:
        glue.run(rule, wildcards, threads)


rule parallel_lines:
    """Brant, Wald, likelihood-ratio and score tests of an ordered model."""
    input:
        glue.sample,
        f"{MODEL}/state.json",
        layout.receipt("fit", "{model}"),
    output:
        f"{MODEL}/parallel_lines.csv",
        layout.receipt("parallel_lines", "{model}"),
    log:
        layout.log("parallel_lines", "{model}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("parallel_lines")),
    params:
        glue.key("parallel_lines"),
    priority: 1
    threads: glue.threads("parallel_lines")
    resources:
        **glue.resources("parallel_lines"),
    run:
        glue.run(rule, wildcards, threads)


rule bootstrap:
    """Repeat the search on one batch of resamples, each with a seed of its own."""
    input:
        glue.sample,
    output:
        f"{MODEL}/bootstrap/{{part}}.csv",
        layout.receipt("bootstrap", "{model}", "{part}"),
    log:
        layout.log("bootstrap", "{model}", "{part}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("stability")),
        part=r"\d+",
    params:
        glue.key("bootstrap"),
    threads: glue.threads("bootstrap")
    resources:
        **glue.resources("bootstrap"),
    run:
        glue.run(rule, wildcards, threads)


rule stability:
    """The search's trace, and how firmly it chose."""
    input:
        glue.sample,
        f"{MODEL}/state.json",
        layout.receipt("fit", "{model}"),
        lambda wildcards: glue.receipts(plan.bootstrap_jobs(wildcards.model)),
    output:
        f"{MODEL}/selection.csv",
        f"{MODEL}/stability.csv",
        layout.receipt("stability", "{model}"),
    log:
        layout.log("stability", "{model}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("stability")),
    params:
        glue.key("stability"),
    threads: glue.threads("stability")
    resources:
        **glue.resources("stability"),
    run:
        glue.run(rule, wildcards, threads)


rule effects:
    """Average marginal effects, profiles and curves."""
    input:
        glue.sample,
        f"{MODEL}/state.json",
        layout.receipt("fit", "{model}"),
    output:
        f"{MODEL}/effects.csv",
        f"{MODEL}/predictions.csv",
        f"{MODEL}/curves.csv",
        layout.receipt("effects", "{model}"),
    log:
        layout.log("effects", "{model}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("effects")),
    params:
        glue.key("effects"),
    threads: glue.threads("effects")
    resources:
        **glue.resources("effects"),
    run:
        glue.run(rule, wildcards, threads)


rule diagnose:
    """Tests of whole terms, and the checks that the model's family has."""
    input:
        glue.sample,
        f"{MODEL}/state.json",
        layout.receipt("fit", "{model}"),
    output:
        f"{MODEL}/term_tests.csv",
        layout.receipt("diagnose", "{model}"),
    log:
        layout.log("diagnose", "{model}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("diagnose")),
    params:
        glue.key("diagnose"),
    threads: glue.threads("diagnose")
    resources:
        **glue.resources("diagnose"),
    run:
        glue.run(rule, wildcards, threads)


rule variances:
    """The random part of a multilevel model."""
    input:
        glue.sample,
        f"{MODEL}/state.json",
        layout.receipt("fit", "{model}"),
    output:
        f"{MODEL}/variances.csv",
        f"{MODEL}/correlations.csv",
        f"{MODEL}/partition.csv",
        f"{MODEL}/coverage.csv",
        f"{MODEL}/level_tests.csv",
        f"{MODEL}/group_effects.csv",
        layout.receipt("variances", "{model}"),
    log:
        layout.log("variances", "{model}"),
    wildcard_constraints:
        model=glue.any_of(plan.models_with("variances")),
    params:
        glue.key("variances"),
    threads: glue.threads("variances")
    resources:
        **glue.resources("variances"),
    run:
        glue.run(rule, wildcards, threads)


rule compare:
    """Compare models of the same outcome on the same rows."""
    input:
        glue.receipts(job for job in plan.result_jobs if job[0] in ("fit", "parallel_lines")),
    output:
        f"{layout.results}/comparison/models.csv",
        f"{layout.results}/comparison/lr_tests.csv",
        f"{layout.results}/comparison/recommendation.csv",
        layout.receipt("compare"),
    log:
        layout.log("compare"),
    params:
        glue.key("compare"),
    threads: glue.threads("compare")
    resources:
        **glue.resources("compare"),
    run:
        glue.run(rule, wildcards, threads)
