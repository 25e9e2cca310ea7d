def first_difference(expected: bytes, found: bytes) -> str:
    """The line and column at which two files part, with what each has there."""
    low = 0
    high = min(len(expected), len(found))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if expected[low:middle] == found[low:middle] else (low, middle - 1)
    line_start = expected.rfind(b"\n", 0, low) + 1
    line = expected.count(b"\n", 0, low) + 1
    start = max(line_start, low - 30)
    was, now = (
        data[start : low + 30].partition(b"\n")[0].decode(errors="replace").strip() for data in (expected, found)
    )
    return f"line {line}, column {low - line_start + 1}: expected {was!r}, found {now!r}"
