sources += files(
    'fields.c',
    'table.c',
)
