"""From a data file to a report. `snakemake` runs config.yaml, and `--configfile FILE` runs that file alone.

As a `module` of another workflow, the module's config is the analysis.
"""

from snakemake.utils import min_version

from oddsladder.pipeline.glue import Glue

min_version("9.27")

# The analysis is checked against its data here, so a refusal comes before any job.
glue = Glue(workflow, config, default="config.yaml")


include: "workflow/rules/common.smk"


rule all:
    input:
        every_target,


include: "workflow/rules/data.smk"
include: "workflow/rules/imputation.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/variants.smk"
include: "workflow/rules/report.smk"


onstart:
    glue.start()


onsuccess:
    glue.close(is_done=True)


onerror:
    glue.close(is_done=False)
