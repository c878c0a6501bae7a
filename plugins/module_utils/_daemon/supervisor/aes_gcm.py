"""AES-256-GCM from the system's libcrypto."""

from __future__ import annotations

import ctypes

_LIBRARIES = ("libcrypto.so.3", "libcrypto.so.4", "libcrypto.so.1.1", "libcrypto.so")
_SET_IV_LENGTH = 0x9
_GET_TAG = 0x10
TAG_SIZE = 16


def seal(key: bytes, iv: bytes, associated: bytes, plain: bytes) -> bytes:
    """Return the ciphertext followed by the tag."""
    crypto = _load()
    crypto.EVP_CIPHER_CTX_new.restype = crypto.EVP_aes_256_gcm.restype = ctypes.c_void_p
    context = ctypes.c_void_p(crypto.EVP_CIPHER_CTX_new())
    cipher = ctypes.c_void_p(crypto.EVP_aes_256_gcm())
    sealed, tag = ctypes.create_string_buffer(len(plain)), ctypes.create_string_buffer(TAG_SIZE)
    written = ctypes.byref(ctypes.c_int())
    try:
        succeeded = (
            context
            and crypto.EVP_EncryptInit_ex(context, cipher, None, None, None) == 1
            and crypto.EVP_CIPHER_CTX_ctrl(context, _SET_IV_LENGTH, len(iv), None) == 1
            and crypto.EVP_EncryptInit_ex(context, None, None, key, iv) == 1
            and crypto.EVP_EncryptUpdate(context, None, written, associated, len(associated)) == 1
            and crypto.EVP_EncryptUpdate(context, sealed, written, plain, len(plain)) == 1
            and crypto.EVP_EncryptFinal_ex(context, tag, written) == 1
            and crypto.EVP_CIPHER_CTX_ctrl(context, _GET_TAG, TAG_SIZE, tag) == 1
        )
    finally:
        crypto.EVP_CIPHER_CTX_free(context)
    if not succeeded:
        raise OSError("libcrypto refused to encrypt with AES-256-GCM")
    return sealed.raw + tag.raw


def _load() -> ctypes.CDLL:
    for name in _LIBRARIES:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    raise OSError("libcrypto is not installed")
