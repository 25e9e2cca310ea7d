import re
import textwrap

from support.workspace import CHECKOUT


def blocks(page, kind):
    found = re.findall(rf"(?ms)^ *```{kind}\n(.*?)^ *```", (CHECKOUT / page).read_text())
    return [textwrap.dedent(block) for block in found]
