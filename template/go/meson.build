sources += files(
    'format.c',
    'format_printf.c',
    'strconv.c',
    'unicode.c',
    'value.c',
    'value_json.c',
    'value_walk.c',
)
