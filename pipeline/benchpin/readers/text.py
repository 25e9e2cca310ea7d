"""Text as people save it: UTF-8, with or without a byte order mark, or UTF-16 with one."""

import codecs
import unicodedata
from pathlib import Path

from benchpin.errors import BenchpinError
from benchpin.readers.limits import check_size

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ASCII = bytes(range(128))


def read_file(path: Path) -> bytes:
    """Reads a file, unless it is over the size limit."""
    check_size(path.stat().st_size, path)
    return path.read_bytes()


def read_text(data: bytes, file: str, errors: str = "strict") -> str:
    encoding = "UTF-16" if data.startswith(UTF16_MARKS) else "UTF-8"
    try:
        return data.decode(encoding, errors).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BenchpinError(
            f"byte 0x{data[error.start]:02x} is not valid {encoding}",
            file=file,
            place=f"line {line}",
            fix="save the file as UTF-8",
        ) from None


def as_readable(data: bytes) -> str:
    """Returns text to search or to quote, where a bad byte is no reason to stop."""
    return read_text(data, "", errors="replace")


def as_utf8(data: bytes, file: str) -> bytes:
    """Returns the text in UTF-8 with no byte order mark: the very same object where it is that already."""
    if data.isascii():
        return data
    text = read_text(data, file)
    return text.encode() if data.startswith((codecs.BOM_UTF8, *UTF16_MARKS)) else data


def same_under_any_python(message: str) -> str:
    """Escapes the characters that are newer than Unicode 3.2, for a message that enters a release.

    `repr` escapes those that are newer than its Python, and 3.2 is the one version whose tables every Python keeps.
    """
    if message.isascii():
        return message
    category = unicodedata.ucd_3_2_0.category
    for char in set(message.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")):
        if category(char) in ("Cn", "Cs"):
            message = message.replace(char, ascii(char)[1:-1])
    return message
