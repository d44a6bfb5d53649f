sources += files(
    'http.c',
    'http_easy.c',
    'http_multi.c',
    'http_server.c',
    'process.c',
)
