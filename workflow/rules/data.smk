rule check:
    """Save the analysis as it was checked against the data. Every job works from this copy."""
    input:
        files_to_check,
    output:
        plan=update(glue.plan_path),
    log:
        f"{LOGS}/check.log",
    params:
        revision=lambda wildcards: glue.revision()[0],
    localrule: True
    run:
        glue.save_plan(output.plan, params.revision)


if glue.how.is_module:

    checkpoint checked:
        """Snakemake works out the remaining jobs from here."""
        input:
            glue.plan_path,
        output:
            touch(f"{glue.plan_path}.checked"),
        localrule: True


rule assemble:
    """Merge, stack and reshape the files, where there are several."""
    input:
        sources=sources_for("assemble"),
        plan=plan_for("assemble"),
    output:
        rows=update(f"{RESULTS}/data/assembled.parquet"),
        described=update(f"{RESULTS}/data/assembled.json"),
    log:
        f"{LOGS}/assemble.log",
    params:
        settings_and_code=glue.key("assemble"),
    resources:
        **glue.resources("assemble"),
    run:
        glue.execute("assemble", input, output, log, wildcards, threads)


rule import_data:
    """Read, clean and select the rows that all models share."""
    input:
        unpack(sources_or_assembled),
        plan=plan_for("import_data"),
    output:
        rows=update(f"{RESULTS}/data/analysis.parquet"),
        variables=update(f"{RESULTS}/data/variables.json"),
        flow=update(f"{RESULTS}/data/sample.csv"),
        codebook=update(f"{RESULTS}/data/codebook.csv"),
        recodes=update(f"{RESULTS}/data/recodes.csv"),
        excluded=update(f"{RESULTS}/data/excluded.csv"),
        ignore=update(f"{RESULTS}/.gitignore"),
    log:
        f"{LOGS}/import_data.log",
    params:
        settings_and_code=glue.key("import_data"),
    resources:
        **glue.resources("import_data"),
    run:
        glue.execute("import_data", input, output, log, wildcards, threads)


rule import_model_data:
    """The same for a model that needs further variables or another design."""
    input:
        sources=sources_for("import_model_data"),
        plan=plan_for("import_model_data"),
    output:
        rows=update(f"{MODEL}/data/analysis.parquet"),
        variables=update(f"{MODEL}/data/variables.json"),
        flow=update(f"{MODEL}/data/sample.csv"),
        codebook=update(f"{MODEL}/data/codebook.csv"),
        recodes=update(f"{MODEL}/data/recodes.csv"),
    log:
        f"{LOGS}/import_model_data/{{model}}.log",
    wildcard_constraints:
        model=glue.models_with_samples(),
    params:
        settings_and_code=glue.key("import_model_data"),
    resources:
        **glue.resources("import_model_data"),
    run:
        glue.execute("import_model_data", input, output, log, wildcards, threads)


rule crosstabs:
    """Each predictor against the outcome, with tests."""
    input:
        unpack(tabulated_sample),
        plan=plan_for("crosstabs"),
    output:
        counts=shown(f"{RESULTS}/crosstabs/counts.csv", "Crosstabs"),
        tests=shown(f"{RESULTS}/crosstabs/tests.csv", "Crosstabs"),
        summary=update(f"{RESULTS}/crosstabs/summary.csv"),
        design=update(f"{RESULTS}/crosstabs/design.json"),
    log:
        f"{LOGS}/crosstabs.log",
    params:
        settings_and_code=glue.key("crosstabs"),
    priority: 1  # left to the last, it would have the other cores wait
    resources:
        **glue.resources("crosstabs"),
    run:
        glue.execute("crosstabs", input, output, log, wildcards, threads)
