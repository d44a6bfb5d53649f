sources += files(
    'webhook/match.c',
    'webhook/notice.c',
    'webhook/pattern.c',
    'webhook/payload.c',
    'webhook/provider.c',
    'webhook/secrets.c',
    'webhook/webhook.c',
)
