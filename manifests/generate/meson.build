executable(
    'dump-fields',
    'dump_fields.c',
    dependencies: engine,
    implicit_include_directories: false,
)
