sources += files(
    'label.c',
    'selector.c',
)
