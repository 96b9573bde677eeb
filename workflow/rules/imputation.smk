rule impute:
    """One chain of equations, with a seed of its own, which fills the holes once."""
    input:
        unpack(sample_with_holes),
        plan=plan_for("impute"),
    output:
        fill=update(f"{RESULTS}/data/imputations/{{part}}.parquet"),
    log:
        f"{LOGS}/impute/{{part}}.log",
    wildcard_constraints:
        part=r"\d+",
    params:
        settings_and_code=glue.key("impute"),
    resources:
        **glue.resources("impute"),
    run:
        glue.execute("impute", input, output, log, wildcards, threads)


rule impute_model_data:
    """The same for a model's own sample."""
    input:
        unpack(sample_with_holes),
        plan=plan_for("impute_model_data"),
    output:
        fill=update(f"{MODEL}/data/imputations/{{part}}.parquet"),
    log:
        f"{LOGS}/impute_model_data/{{model}}/{{part}}.log",
    wildcard_constraints:
        part=r"\d+",
        model=glue.models_with_samples(),
    params:
        settings_and_code=glue.key("impute_model_data"),
    resources:
        **glue.resources("impute_model_data"),
    run:
        glue.execute("impute_model_data", input, output, log, wildcards, threads)


rule describe_holes:
    """The pattern of missing values, imputed against observed ones, and convergence."""
    input:
        unpack(shared_sample),
        plan=plan_for("describe_holes"),
    output:
        holes=update(f"{RESULTS}/imputation/holes.csv"),
        patterns=update(f"{RESULTS}/imputation/patterns.csv"),
        distributions=update(f"{RESULTS}/imputation/distributions.csv"),
        chains=update(f"{RESULTS}/imputation/chains.csv"),
    log:
        f"{LOGS}/describe_holes.log",
    params:
        settings_and_code=glue.key("describe_holes"),
    resources:
        **glue.resources("describe_holes"),
    run:
        glue.execute("describe_holes", input, output, log, wildcards, threads)
