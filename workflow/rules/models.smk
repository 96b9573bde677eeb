rule fit:
    """Fit one model. For a partial model this includes the search."""
    input:
        unpack(model_sample),
        plan=plan_for("fit"),
    output:
        summary=shown(f"{MODEL}/fit.json", "Models", model="{model}"),
        state=update(f"{MODEL}/state.json"),
        coefficients=model_table("coefficients"),
    log:
        f"{LOGS}/fit/{{model}}.log",
    wildcard_constraints:
        model=glue.models_with("coefficients"),
    params:
        settings_and_code=glue.key("fit"),
    priority: 2  # other steps wait for it
    threads: glue.threads("fit")
    resources:
        **glue.resources("fit"),
    run:
        glue.execute("fit", input, output, log, wildcards, threads)


rule parallel_lines:
    """Brant, Wald, likelihood-ratio and score tests of an ordered model."""
    input:
        unpack(model_sample),
        state=f"{MODEL}/state.json",
        plan=plan_for("parallel_lines"),
    output:
        parallel_lines=model_table("parallel_lines"),
    log:
        f"{LOGS}/parallel_lines/{{model}}.log",
    wildcard_constraints:
        model=glue.models_with("parallel_lines"),
    params:
        settings_and_code=glue.key("parallel_lines"),
    priority: 1
    threads: glue.threads("parallel_lines")
    resources:
        **glue.resources("parallel_lines"),
    run:
        glue.execute("parallel_lines", input, output, log, wildcards, threads)


rule bootstrap:
    """Repeat the search on one batch of resamples, each with a seed of its own."""
    input:
        unpack(model_sample),
        plan=plan_for("bootstrap"),
    output:
        batch=update(f"{MODEL}/bootstrap/{{part}}.csv"),
    log:
        f"{LOGS}/bootstrap/{{model}}/{{part}}.log",
    wildcard_constraints:
        model=glue.models_with("stability"),
        part=r"\d+",
    params:
        settings_and_code=glue.key("bootstrap"),
    resources:
        **glue.resources("bootstrap"),
    run:
        glue.execute("bootstrap", input, output, log, wildcards, threads)


rule stability:
    """The search's trace, and how firmly it chose."""
    input:
        unpack(model_sample),
        state=f"{MODEL}/state.json",
        batches=bootstrap_batches,
        plan=plan_for("stability"),
    output:
        selection=model_table("selection"),
        stability=model_table("stability"),
    log:
        f"{LOGS}/stability/{{model}}.log",
    wildcard_constraints:
        model=glue.models_with("stability"),
    params:
        settings_and_code=glue.key("stability"),
    threads: glue.threads("stability")
    resources:
        **glue.resources("stability"),
    run:
        glue.execute("stability", input, output, log, wildcards, threads)


rule effects:
    """Average marginal effects, overall and within levels; profiles; curves and their shapes; contrasts of levels."""
    input:
        unpack(model_sample),
        state=f"{MODEL}/state.json",
        plan=plan_for("effects"),
    output:
        effects=model_table("effects"),
        effects_by=model_table("effects_by"),
        effect_tests=model_table("effect_tests"),
        shape_tests=model_table("shape_tests"),
        pairwise=model_table("pairwise"),
        predictions=model_table("predictions"),
        curves=model_table("curves"),
        focus=model_table("focus"),
        complete_cases=model_table("complete_cases"),
    log:
        f"{LOGS}/effects/{{model}}.log",
    wildcard_constraints:
        model=glue.models_with("effects"),
    params:
        settings_and_code=glue.key("effects"),
    threads: glue.threads("effects")
    resources:
        **glue.resources("effects"),
    run:
        glue.execute("effects", input, output, log, wildcards, threads)


rule uncross:
    """Fit a model again with `crossing: prevent`, if it crosses and may be reported. Otherwise the tables are empty."""
    input:
        unpack(model_sample),
        state=f"{MODEL}/state.json",
        tests=tests_beside,
        plan=plan_for("uncross"),
    output:
        summary=update(f"{MODEL}/{UNCROSSED}/fit.json"),
        state=update(f"{MODEL}/{UNCROSSED}/state.json"),
        **{table: update(f"{MODEL}/{UNCROSSED}/{table}.csv") for table in UNCROSSED_TABLES},
    log:
        f"{LOGS}/uncross/{{model}}.log",
    wildcard_constraints:
        model=glue.models_refitted(),
    params:
        settings_and_code=glue.key("uncross"),
    threads: glue.threads("uncross")
    resources:
        **glue.resources("uncross"),
    run:
        glue.execute("uncross", input, output, log, wildcards, threads)


rule diagnose:
    """One of the checks that the model's family has, such as the tests of whole terms."""
    input:
        unpack(model_sample),
        state=f"{MODEL}/state.json",
        plan=plan_for("diagnose"),
    output:
        table=model_table("{part}"),
    log:
        f"{LOGS}/diagnose/{{model}}/{{part}}.log",
    wildcard_constraints:
        model=glue.models_by_table(),
        part=any_of(CHECKS),
    params:
        settings_and_code=glue.key("diagnose"),
    threads: glue.threads("diagnose")
    resources:
        **glue.resources("diagnose"),
    run:
        glue.execute("diagnose", input, output, log, wildcards, threads)


rule variances:
    """The random part of a multilevel model."""
    input:
        unpack(model_sample),
        state=f"{MODEL}/state.json",
        plan=plan_for("variances"),
    output:
        variances=model_table("variances"),
        correlations=model_table("correlations"),
        partition=model_table("partition"),
        coverage=model_table("coverage"),
        level_tests=model_table("level_tests"),
        group_effects=update(f"{MODEL}/group_effects.csv"),
    log:
        f"{LOGS}/variances/{{model}}.log",
    wildcard_constraints:
        model=glue.models_with("variances"),
    params:
        settings_and_code=glue.key("variances"),
    threads: glue.threads("variances")
    resources:
        **glue.resources("variances"),
    run:
        glue.execute("variances", input, output, log, wildcards, threads)


rule compare:
    """Compare models of the same outcome on the same rows."""
    input:
        fits=every_fit,
        refits=every_refit,
        tests=every_test_of_lines,
        plan=plan_for("compare"),
    output:
        models=shown(f"{RESULTS}/comparison/models.csv", "Comparison"),
        lr_tests=shown(f"{RESULTS}/comparison/lr_tests.csv", "Comparison"),
        recommendation=shown(f"{RESULTS}/comparison/recommendation.csv", "Comparison"),
        study=update(f"{RESULTS}/comparison/study.json"),
    log:
        f"{LOGS}/compare.log",
    params:
        settings_and_code=glue.key("compare"),
    resources:
        **glue.resources("compare"),
    run:
        glue.execute("compare", input, output, log, wildcards, threads)


rule compare_published:
    """Set a paper's printed numbers against ours, and try to explain each difference."""
    input:
        results=fits_and_samples,
        plan=plan_for("compare_published"),
    output:
        published=shown(f"{RESULTS}/comparison/published.csv", "Comparison"),
    log:
        f"{LOGS}/compare_published.log",
    params:
        settings_and_code=glue.key("compare_published"),
    resources:
        **glue.resources("compare_published"),
    run:
        glue.execute("compare_published", input, output, log, wildcards, threads)
