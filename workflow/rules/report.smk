TABLES = glue.receipts(plan.result_jobs)


rule figures:
    """Draw every figure as SVG."""
    input:
        TABLES,
    output:
        layout.receipt("figures"),
    log:
        layout.log("figures"),
    params:
        glue.key("figures"),
    priority: 1
    threads: glue.threads("figures")
    resources:
        **glue.resources("figures"),
    run:
        glue.run(rule, wildcards, threads)


rule report:
    """Write the manifest and the HTML report, and remove results that the analysis no longer has."""
    input:
        TABLES,
        layout.receipt("figures"),
    output:
        layout.report,
        f"{layout.results}/manifest.json",
        layout.receipt("report"),
    log:
        layout.log("report"),
    params:
        glue.key("report"),
    threads: glue.threads("report")
    resources:
        **glue.resources("report"),
    run:
        glue.run(rule, wildcards, threads)


rule export_word:
    """The whole report as a Word document."""
    input:
        TABLES,
    output:
        layout.export("word"),
        layout.receipt("export_word"),
    log:
        layout.log("export_word"),
    params:
        glue.key("export_word"),
    priority: 2  # the longest export starts first
    threads: glue.threads("export_word")
    resources:
        **glue.resources("export_word"),
    run:
        glue.run(rule, wildcards, threads)


rule export_latex:
    """Every table as LaTeX."""
    input:
        TABLES,
    output:
        layout.export("latex"),
        layout.receipt("export_latex"),
    log:
        layout.log("export_latex"),
    params:
        glue.key("export_latex"),
    threads: glue.threads("export_latex")
    resources:
        **glue.resources("export_latex"),
    run:
        glue.run(rule, wildcards, threads)


rule export_excel:
    """Every table in one workbook."""
    input:
        TABLES,
    output:
        layout.export("excel"),
        layout.receipt("export_excel"),
    log:
        layout.log("export_excel"),
    params:
        glue.key("export_excel"),
    threads: glue.threads("export_excel")
    resources:
        **glue.resources("export_excel"),
    run:
        glue.run(rule, wildcards, threads)


rule export_figures:
    """Every figure as a file for print."""
    input:
        TABLES,
        layout.receipt("figures"),
    output:
        layout.receipt("export_figures"),
    log:
        layout.log("export_figures"),
    params:
        glue.key("export_figures"),
    threads: glue.threads("export_figures")
    resources:
        **glue.resources("export_figures"),
    run:
        glue.run(rule, wildcards, threads)
