"""Ways to drive a saved page in a real browser."""

import base64
import gzip
import re
from pathlib import Path

LABEL_FAULTS = (Path(__file__).parent / "present/label_faults.js").read_text()


def open_page(page, path, address=""):
    page.goto(path.as_uri() + address)
    settle(page)


def settle(page):
    """Wait until the findings and the figures are those of the address."""
    page.wait_for_function(
        """'ready' in document.body.dataset && !document.querySelector('[aria-busy]')
        && answeredFor === picked.code
        && picked.code === (inAddress().get('country') ?? picked.code)"""
    )


def unpacked(path):
    """The page's own text, and that of everything packed into it but Vega."""
    text = path.read_text(encoding="utf-8")
    packs = re.findall(r'id="packed-(?!vega)\w+">([^<]*)<', text)
    plain = re.sub(r'id="packed-\w+">[^<]*<', "", text)
    return [plain, *(gzip.decompress(base64.b64decode(pack)).decode() for pack in packs)]
