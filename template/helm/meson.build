sources += files(
    'parameters.c',
    'set.c',
)
