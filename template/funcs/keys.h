/* keys.h: private keys and PEM text, in the forms that Sprig reads and writes.
 *
 * Keys live as long as the call's arena. Each call gives NULL, with call->err set, on failure. */
#pragma once
#include <openssl/x509.h>

#include "template/go/func.h"

enum key_kind { KEY_RSA_2048, KEY_RSA_4096, KEY_DSA, KEY_ECDSA, KEY_ED25519 };

EVP_PKEY *key_generate(struct tmpl_call *call, enum key_kind kind);
/* Both read the first PEM block of `text`. */
EVP_PKEY *key_read(struct tmpl_call *call, struct str text);
X509 *certificate_read(struct tmpl_call *call, struct str text);
/* An empty one. */
X509 *certificate_create(struct tmpl_call *call);

/* These two cannot fail on what the calls above gave, once a certificate is signed. */
struct value key_write(struct tmpl_call *call, EVP_PKEY *key);
struct value certificate_write(struct tmpl_call *call, X509 *certificate);

/* Sets call->err to `what`, and forgets OpenSSL's own errors. Gives -1. */
int openssl_fail(struct tmpl_call *call, const char *what);
