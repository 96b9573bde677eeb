rule figures:
    """Draw every figure as SVG."""
    input:
        results=every_result,
        plan=plan_for("figures"),
    output:
        figures=update(report(directory(f"{RESULTS}/figures"), category="Figures", patterns=["{figure}.svg"])),
    log:
        f"{LOGS}/figures.log",
    params:
        settings_and_code=glue.key("figures"),
    priority: 3  # it sets all the drawing going, and the steps that need none of it come next
    resources:
        **glue.resources("figures"),
    run:
        glue.execute("figures", input, output, log, wildcards, threads)


rule report:
    """Write the manifest and the HTML report."""
    input:
        results=every_result,
        figures=f"{RESULTS}/figures",
        plan=plan_for("report"),
    output:
        page=shown(layout.report, "Report"),
        manifest=update(f"{RESULTS}/manifest.json"),
    log:
        f"{LOGS}/report.log",
    params:
        settings_and_code=glue.key("report"),
    priority: 2
    resources:
        **glue.resources("report"),
    run:
        glue.execute("report", input, output, log, wildcards, threads)


rule export_word:
    """The whole report as a Word document."""
    input:
        results=every_result,
        plan=plan_for("export_word"),
    output:
        document=update(layout.export("word")),
    log:
        f"{LOGS}/export_word.log",
    params:
        settings_and_code=glue.key("export_word"),
    priority: 1
    resources:
        **glue.resources("export_word"),
    run:
        glue.execute("export_word", input, output, log, wildcards, threads)


rule export_latex:
    """Every table as LaTeX."""
    input:
        results=every_result,
        plan=plan_for("export_latex"),
    output:
        tables=update(layout.export("latex")),
    log:
        f"{LOGS}/export_latex.log",
    params:
        settings_and_code=glue.key("export_latex"),
    priority: 2
    resources:
        **glue.resources("export_latex"),
    run:
        glue.execute("export_latex", input, output, log, wildcards, threads)


rule export_excel:
    """Every table in one workbook."""
    input:
        results=every_result,
        plan=plan_for("export_excel"),
    output:
        workbook=update(layout.export("excel")),
    log:
        f"{LOGS}/export_excel.log",
    params:
        settings_and_code=glue.key("export_excel"),
    priority: 2
    resources:
        **glue.resources("export_excel"),
    run:
        glue.execute("export_excel", input, output, log, wildcards, threads)


rule export_figures:
    """Every figure as a file for print."""
    input:
        results=every_result,
        figures=f"{RESULTS}/figures",
        plan=plan_for("export_figures"),
    output:
        folder=update(directory(layout.export("figures"))),
    log:
        f"{LOGS}/export_figures.log",
    params:
        settings_and_code=glue.key("export_figures"),
    resources:
        **glue.resources("export_figures"),
    run:
        glue.execute("export_figures", input, output, log, wildcards, threads)
