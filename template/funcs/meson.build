sources += files(
    'funcs.c',
)
