# The distribution's Python, which sees the distribution's modules.
sources += custom_target(
    input: 'transliterations.py',
    output: 'transliterations.inc',
    command: [find_program('/usr/bin/python3', 'python3'), '@INPUT@', '@OUTPUT@'],
)

sources += files(
    'convert.c',
    'dicts.c',
    'floats.c',
    'flow.c',
    'integers.c',
    'json.c',
    'letter_case.c',
    'lists.c',
    'shorten.c',
    'strings.c',
    'funcs.c',
    'names.c',
)
