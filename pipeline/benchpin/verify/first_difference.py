"""Says where two files first differ."""

_CONTEXT = 30


def first_difference(expected: bytes, found: bytes) -> str:
    """Returns the line and column at which two files part, with what each has there."""
    shorter = min(len(expected), len(found))
    offset = next((at for at in range(shorter) if expected[at] != found[at]), shorter)
    line = expected.count(b"\n", 0, offset) + 1
    line_start = expected.rfind(b"\n", 0, offset) + 1

    def excerpt(data: bytes) -> str:
        around = data[max(line_start, offset - _CONTEXT) : offset + _CONTEXT]
        return around.partition(b"\n")[0].decode(errors="replace").strip()

    return f"line {line}, column {offset - line_start + 1}: expected {excerpt(expected)!r}, found {excerpt(found)!r}"
