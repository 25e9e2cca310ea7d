"""Recognises a file that git or an editor has given other line ends."""

from benchpin.formats.v1 import Digest

PROBLEM = "differs from the manifest only in its line ends"
ADVICE = (
    "Line ends change in a clone with `core.autocrlf`: mark these files `-text` in .gitattributes, as "
    "`benchpin export nemo` does, then delete them and run `git checkout -- .`"
)


def differs_only_in_line_ends(data: bytes, listed: Digest) -> bool:
    with_lf = data.replace(b"\r\n", b"\n")
    others = {with_lf, with_lf.replace(b"\n", b"\r\n")} - {data}
    return any(Digest.of(other) == listed for other in others)
