"""One RSA key for the whole run: a GitHub App's, and a TLS server's."""
import functools
import hashlib
import subprocess

SHA256_DIGEST_INFO = bytes.fromhex("3031300d060960864801650304020105000420")


def _openssl(*arguments, text=None):
    return subprocess.run(["openssl", *arguments], input=text, capture_output=True, text=True,
                          check=True).stdout


@functools.cache
def private_key(name="own"):
    """In PKCS #1 form, as GitHub hands it out. Another `name` gives another key."""
    return _openssl("genrsa", "-traditional", "2048")


@functools.cache
def _modulus():
    return int(_openssl("rsa", "-modulus", "-noout", text=private_key()).split("=")[1], 16)


def verify_rs256(message, signature):
    """RSASSA-PKCS1-v1_5, as RFC 8017 has it."""
    tail = b"\0" + SHA256_DIGEST_INFO + hashlib.sha256(message).digest()
    expected = b"\0\1".ljust(256 - len(tail), b"\xff") + tail
    return pow(int.from_bytes(signature, "big"), 65537, _modulus()).to_bytes(256, "big") == expected


@functools.cache
def certificate():
    """Self-signed, for 127.0.0.1."""
    return _openssl("req", "-x509", "-key", "/dev/stdin", "-subj", "/CN=stand-in", "-days", "2",
                    "-addext", "subjectAltName=IP:127.0.0.1", text=private_key())
