subdir('go')
subdir('funcs')
subdir('application')

sources += files(
    'flatten.c',
)
