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
)
