from oddsladder.pipeline.glue import any_of, job_id
from oddsladder.pipeline.plan import refitted
from oddsladder.results.tables import CHECKS, UNCROSSED, UNCROSSED_TABLES, model_tables

layout = glue.layout
RESULTS, MODEL, LOGS = layout.results, layout.model("{model}"), layout.logs
VARIANT = f"{RESULTS}/variants/{{variant}}"


# Every output is flagged `update`, so that Snakemake leaves the earlier file until the job has a whole new one.
def shown(path, category, **labels):
    """An output that `--report` shows too. Files that can identify a row are not among them."""
    return update(report(path, category=category, labels={**labels, "file": path.rpartition("/")[2]}))


def model_table(name):
    return shown(f"{MODEL}/{name}.csv", "Models", model="{model}")


def plan():
    """In a module the data may come from another rule, so the jobs are known only after the checkpoint."""
    if glue.how.is_module:
        checkpoints.checked.get()
    return glue.plan


def plan_for(step):
    """The checked analysis. It reruns only the jobs whose receipts no longer stand."""

    def plan_file(wildcards):
        plan()
        return ancient(glue.plan_path) if glue.stands(step, wildcards) else glue.plan_path

    return plan_file


def files_to_check(wildcards):
    """Reruns follow their hashes and not their dates, except that a module waits for the rule that makes its data."""
    is_unchanged = not glue.how.is_module and glue.revision()[1]
    return [ancient(local(path)) if is_unchanged else local(path) for path in glue.files_to_check()]


def sources_for(step):
    def source_files(wildcards):
        plan()
        return [ancient(local(path)) for path in glue.sources(job_id(step, wildcards))]

    return source_files


def sources_or_assembled(wildcards):
    if plan().facts.assembly:
        return {"assembled": [f"{RESULTS}/data/assembled.parquet", f"{RESULTS}/data/assembled.json"]}
    return {"sources": sources_for("import_data")(wildcards)}


def sample_of(model):
    folder = plan().sample_folder(model)
    return {
        "rows": f"{folder}/analysis.parquet",
        "variables": f"{folder}/variables.json",
        "flow": f"{folder}/sample.csv",
    }


def completed_sample(model):
    return sample_of(model) | {"fills": plan().imputations(model)}


def sample_with_holes(wildcards):
    return sample_of(wildcards.get("model"))


def shared_sample(wildcards):
    return completed_sample(None)


def model_sample(wildcards):
    return completed_sample(wildcards.model)


def tabulated_sample(wildcards):
    return completed_sample(plan().facts.choice_model)


def bootstrap_batches(wildcards):
    return plan().batches(wildcards.model)


def every_fit(wildcards):
    return [f"{layout.model(name)}/fit.json" for name in plan().models]


def tests_beside(wildcards):
    return [f"{layout.model(name)}/parallel_lines.csv" for name in plan().tested_beside(wildcards.model)]


def every_refit(wildcards):
    return [f"{layout.model(name)}/{UNCROSSED}/fit.json" for name in refitted(plan().analysis, plan().models)]


def every_test_of_lines(wildcards):
    tested = [name for name, spec in plan().models.items() if "parallel_lines" in model_tables(spec)]
    return [f"{layout.model(name)}/parallel_lines.csv" for name in tested]


def variant_sample(wildcards):
    variant = plan().variants[wildcards.variant]
    if wildcards.model in variant.facts.samples:
        return {"sources": sources_for("variant_model")(wildcards)}
    return {"data": variant.sample_folder(None)}


def variant_tests(wildcards):
    variant = plan().variants[wildcards.variant]
    is_refitted = wildcards.model in refitted(variant.analysis, variant.models)
    return [variant.layout.model(name) for name in variant.tested_beside(wildcards.model) if is_refitted]


def variant_models(wildcards):
    variant = plan().variants[wildcards.variant]
    return [variant.layout.model(name) for name in variant.models]


def fits_and_samples(wildcards):
    files = ("fit.json", "state.json", "coefficients.csv")
    own = [f"{layout.model(name)}/{file}" for name in plan().models for file in files]
    samples = [file for owner in plan().facts.samples for file in (*sample_of(owner).values(), *plan().imputations(owner))]
    return [*own, *samples]


def every_variant(wildcards):
    """With the main analysis, which the variants are set against."""
    return [*fits_and_samples(wildcards), *plan().contents]


def every_result(wildcards):
    return plan().results


def every_target(wildcards):
    return [*plan().targets, glue.plan_path]
