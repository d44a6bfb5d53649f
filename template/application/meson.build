sources += files(
    'application.c',
    'fields.c',
    'path.c',
    'schema.c',
    'shape.c',
    'table.c',
)
