cli_sources = files(
    'command.c',
    'completion.c',
    'documents.c',
    'flag.c',
    'flag_table.c',
    'help.c',
    'init.c',
    'lint.c',
    'lint/fields.c',
    'lint/findings.c',
    'lint/generators.c',
    'lint/merges.c',
    'lint/modes.c',
    'lint/names.c',
    'lint/outline.c',
    'lint/passages.c',
    'lint/policies.c',
    'lint/references.c',
    'lint/review.c',
    'lint/rows.c',
    'lint/spot.c',
    'lint/trial.c',
    'manual.c',
    'preview.c',
    'render.c',
    'run.c',
    'report.c',
    'settings.c',
)
cli_sources += configure_file(
    input: 'version.h.in',
    output: 'version.h',
    configuration: {'VERSION': meson.project_version()},
)

# All but main(), so that unit tests can link it too.
cli = declare_dependency(
    link_with: static_library(
        'cli',
        cli_sources,
        dependencies: engine,
        implicit_include_directories: false,
    ),
    dependencies: engine,
)
