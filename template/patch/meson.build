sources += files(
    'merge.c',
    'operation.c',
    'patches.c',
    'scalars.c',
    'template_patch.c',
)
