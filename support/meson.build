sources += files(
    'http.c',
    'http_easy.c',
    'http_multi.c',
    'http_server.c',
    'process.c',
    'semver.c',
    'yaml/nodes.c',
    'yaml/places.c',
    'yaml/read.c',
    'yaml/scalar.c',
    'yaml/source.c',
    'yaml/write.c',
)
