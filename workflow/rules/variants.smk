rule variant_data:
    """A subgroup's, further outcome's or sensitivity analysis's own sample, and its crosstabs."""
    input:
        sources=sources_for("variant_data"),
        plan=plan_for("variant_data"),
    output:
        data=update(directory(f"{VARIANT}/data")),
        crosstabs=update(directory(f"{VARIANT}/crosstabs")),
    log:
        f"{LOGS}/variant_data/{{variant}}.log",
    wildcard_constraints:
        variant=glue.variants(),
    params:
        settings_and_code=glue.key("variant_data"),
    resources:
        **glue.resources("variant_data"),
    run:
        glue.execute("variant_data", input, output, log, wildcards, threads)


rule variant_model:
    """One model of a variant, with all of its tables."""
    input:
        unpack(variant_sample),
        tested=variant_tests,
        plan=plan_for("variant_model"),
    output:
        folder=update(directory(f"{VARIANT}/models/{{model}}")),
    log:
        f"{LOGS}/variant_model/{{variant}}/{{model}}.log",
    wildcard_constraints:
        variant=glue.variants(),
        model="[^/]+",
    params:
        settings_and_code=glue.key("variant_model"),
    threads: glue.threads("variant_model")
    resources:
        **glue.resources("variant_model"),
    run:
        glue.execute("variant_model", input, output, log, wildcards, threads)


rule variant_compare:
    """Compare a variant's models."""
    input:
        models=variant_models,
        plan=plan_for("variant_compare"),
    output:
        folder=update(directory(f"{VARIANT}/comparison")),
    log:
        f"{LOGS}/variant_compare/{{variant}}.log",
    wildcard_constraints:
        variant=glue.variants(),
    params:
        settings_and_code=glue.key("variant_compare"),
    resources:
        **glue.resources("variant_compare"),
    run:
        glue.execute("variant_compare", input, output, log, wildcards, threads)


rule compare_variants:
    """Set the variants' coefficients side by side, and test whether subgroups differ."""
    input:
        results=every_variant,
        plan=plan_for("compare_variants"),
    output:
        variants=shown(f"{RESULTS}/comparison/variants.csv", "Comparison"),
        tests=shown(f"{RESULTS}/comparison/subgroup_tests.csv", "Comparison"),
        described=update(f"{RESULTS}/comparison/variants.json"),
    log:
        f"{LOGS}/compare_variants.log",
    params:
        settings_and_code=glue.key("compare_variants"),
    resources:
        **glue.resources("compare_variants"),
    run:
        glue.execute("compare_variants", input, output, log, wildcards, threads)
