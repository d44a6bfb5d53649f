cli_sources = files(
    'command.c',
    'completion.c',
    'documents.c',
    'flag.c',
    'flag_table.c',
    'help.c',
    'init.c',
    'main.c',
    'manual.c',
    'preview.c',
    'render.c',
    'report.c',
    'settings.c',
)
cli_sources += configure_file(
    input: 'version.h.in',
    output: 'version.h',
    configuration: {'VERSION': meson.project_version()},
)
