"""Joins page.html, its styles and its scripts into one page, and writes that as C arrays.

Usage: embed.py PAGE OUTPUT DEPFILE
"""

import base64
import hashlib
import re
import sys
from pathlib import Path
from typing import Callable

IMPORT = re.compile(r'^import \{[\w\s,]+\} from "([^"]+)";\n', re.MULTILINE)
DATA_TAG = '<script type="application/json" id="data">'


class Page:
    """Inlines what a page refers to, and remembers the files read and the hashes to allow."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: list[Path] = []
        self.allowed = {"script": "", "style": ""}

    def read(self, path: Path) -> str:
        self.files.append(path)
        return path.read_text(encoding="utf-8")

    def read_licensed(self, path: Path) -> str:
        """A library's licence has to travel with each copy of it."""
        return f"/*\n{self.read(path.with_name('LICENSE'))}\n*/\n{self.read(path)}"

    def read_module(self, path: Path) -> str:
        """A module after those it imports. All share one scope, so top-level names must differ."""
        if path in self.files:
            return ""
        source = self.read(path)
        imported = [self.read_module(path.parent / name) for name in IMPORT.findall(source)]
        return "".join(imported) + re.sub(r"(?m)^export ", "", IMPORT.sub("", source))

    def inline(self, html: str, pattern: str, tag: str, read: Callable[[Path], str]) -> str:
        def replace(match: "re.Match[str]") -> str:
            path = self.path.parent / match.group(1)
            text = read(path)
            if re.search(r"(?i)</script|</style|<!--", text):
                sys.exit(f"{path}: holds markup that would end its element early")
            digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
            name = tag.split()[0]
            self.allowed[name] += f" 'sha256-{digest}'"
            return f"<{tag}>{text}</{name}>"

        return re.sub(pattern, replace, html)

    def build(self) -> str:
        html = self.read(self.path)
        html = self.inline(html, r'<link rel="stylesheet" href="([^"]+)">', "style", self.read)
        html = self.inline(html, r'<script src="([^"]+)"></script>', "script", self.read_licensed)
        module = 'script type="module"'
        html = self.inline(html, f'<{module} src="([^"]+)"></script>', module, self.read_module)
        for name, hashes in self.allowed.items():
            html = html.replace(f"{name}-src 'self'", f"{name}-src{hashes}", 1)
        return html


def c_array(name: str, text: str) -> str:
    """Bytes, since a compiler need not take a string literal this long."""
    data = text.encode() + b"\0"
    rows = (",".join(map(str, data[at : at + 24])) for at in range(0, len(data), 24))
    return f"const unsigned char {name}[] = {{\n" + ",\n".join(rows) + "\n};\n"


def main(page_path: str, output: str, depfile: str) -> None:
    page = Page(Path(page_path))
    before, after = page.build().split(DATA_TAG)
    Path(output).write_text(
        '#include "render/html/page.h"\n'
        + c_array("html_before_data", before + DATA_TAG)
        + c_array("html_after_data", after)
    )
    paths = " ".join(str(path).replace(" ", "\\ ") for path in page.files)
    Path(depfile).write_text(f"{output}: {paths}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
