sources += files(
    'fields.c',
    'scm/fields.c',
)
