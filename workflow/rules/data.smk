# The data file is no `input`: its hash is in `params`, so that reruns follow its content and not its date.

MODEL = layout.model("{model}")


rule import_data:
    """Read, clean and select the rows that all models share."""
    output:
        f"{layout.results}/data/analysis.parquet",
        f"{layout.results}/data/variables.json",
        f"{layout.results}/data/codebook.csv",
        f"{layout.results}/data/sample.csv",
        f"{layout.results}/data/excluded.csv",
        layout.receipt("import_data"),
    log:
        layout.log("import_data"),
    params:
        glue.key("import_data"),
    threads: glue.threads("import_data")
    resources:
        **glue.resources("import_data"),
    run:
        glue.run(rule, wildcards, threads)


rule import_model_data:
    """The same for a model that needs further variables or another design."""
    output:
        f"{MODEL}/data/analysis.parquet",
        f"{MODEL}/data/variables.json",
        f"{MODEL}/data/codebook.csv",
        f"{MODEL}/data/sample.csv",
        layout.receipt("import_model_data", "{model}"),
    log:
        layout.log("import_model_data", "{model}"),
    wildcard_constraints:
        model=glue.any_of(filter(None, plan.facts.samples)),
    params:
        glue.key("import_model_data"),
    threads: glue.threads("import_model_data")
    resources:
        **glue.resources("import_model_data"),
    run:
        glue.run(rule, wildcards, threads)


rule crosstabs:
    """Each predictor against the outcome, with tests."""
    input:
        layout.receipt(*plan.sample_job(plan.facts.choice_model)),
    output:
        f"{layout.results}/crosstabs/counts.csv",
        f"{layout.results}/crosstabs/tests.csv",
        f"{layout.results}/crosstabs/summary.csv",
        layout.receipt("crosstabs"),
    log:
        layout.log("crosstabs"),
    params:
        glue.key("crosstabs"),
    threads: glue.threads("crosstabs")
    resources:
        **glue.resources("crosstabs"),
    run:
        glue.run(rule, wildcards, threads)
