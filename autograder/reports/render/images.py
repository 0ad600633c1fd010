"""Untrusted images as `data:` addresses."""

import re
from base64 import b64decode, b64encode

SVG = "image/svg+xml"
TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", SVG)

_SVG_TAG = re.compile(rb"<svg\b[^<>]*>")
_VIEW_BOX = re.compile(rb"""\sviewBox=["'][-\d.]+[ ,]+[-\d.]+[ ,]+([\d.]{1,12})[ ,]+([\d.]{1,12})""")
_LENGTH = rb"""\s%b=["']([\d.]{1,12}(?:pt|px|in|cm|mm)?)["']"""


def image_address(media_type: str, content: bytes | str) -> str | None:
    """`content` is a file's bytes, or text as notebooks store it: base64, except for some SVG."""
    if media_type not in TYPES:
        return None
    try:
        if isinstance(content, str):
            content = content.encode() if media_type == SVG and "<" in content else b64decode(content)
    except ValueError:
        return None
    return _address(media_type, _framed(content) if media_type == SVG else content) if content else None


def _address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _framed(svg: bytes) -> bytes:
    """An SVG is inert only while it is an image. Inside one of ours it stays so, even if opened in a tab of its own."""
    tag = found[0] if (found := _SVG_TAG.search(svg)) else b""
    width, height = (re.search(_LENGTH % side, tag) for side in (b"width", b"height"))
    box = _VIEW_BOX.search(tag)
    size = (width[1], height[1]) if width and height else box.groups() if box else (b"480", b"360")
    return (
        b'<svg xmlns="http://www.w3.org/2000/svg" width="%b" height="%b">' % size
        + b'<image width="100%%" height="100%%" href="%b"/></svg>' % _address(SVG, svg).encode()
    )
