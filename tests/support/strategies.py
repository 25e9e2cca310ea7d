from hypothesis import strategies as st

any_text = st.text(st.one_of(st.characters(), st.sampled_from("\"'\\{}\n\r\t :#\ud800\u2028界")))
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**40), 10**40),
    st.floats(allow_nan=False, allow_infinity=False),
    any_text,
)
json_values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=20)


def mutations_of(data):
    """The bytes with a few runs replaced."""

    def apply(edits):
        result = data
        for start, length, new in edits:
            result = result[:start] + new + result[start + length :]
        return result

    pieces = st.binary(max_size=3) | st.sampled_from([b"[", b"{}", b": ", b"\n", b"*a", b"&a ", b"null", b"1", b"- "])
    return st.lists(st.tuples(st.integers(0, len(data)), st.integers(0, 12), pieces), min_size=1, max_size=3).map(
        apply
    )


@st.composite
def reshaped(draw, value):
    """A JSON value with one node, at any depth, replaced or removed."""
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 7)) == 7:
        return draw(scalars | st.sampled_from([[], {}, [{}], [[1]], {"a": None}, "", "..", "<X_Y>"]))
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    if draw(st.integers(0, 9)) == 9:
        del copy[key]
    else:
        copy[key] = draw(reshaped(value[key]))
    return copy
