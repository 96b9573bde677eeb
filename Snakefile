"""From a data file to a report. `snakemake` runs config.yaml, and `--configfile FILE` runs that file alone."""

from snakemake.utils import min_version

from oddsladder.pipeline.rules import Rules

min_version("9.27")

# The analysis file is checked against its data here, so a refusal comes before any job.
glue = Rules(workflow, config, default="config.yaml")
plan, layout = glue.plan, glue.layout


include: "workflow/rules/data.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        layout.report,
        [layout.export(kind) for kind in plan.analysis.report.exports if kind != "figures"],
        glue.receipts(plan.jobs),


onsuccess:
    glue.close()
