"""The allow-list that every piece of untrusted HTML passes through."""

from collections.abc import Callable

import nh3
from markupsafe import Markup

MAX_TAGS = 10_000  # parsing time grows with the square of the nesting

_HTML = """a abbr b blockquote br caption center cite code dd del details div dl dt em figcaption figure h1 h2 h3 h4
    h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strong sub summary sup table tbody td tfoot th thead
    tr tt u ul var"""
_MATHML = """math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt
    mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_MATHML_ATTRIBUTES = """accent accentunder columnspan depth display displaystyle fence form height largeop linethickness
    lspace mathvariant maxsize minsize movablelimits notation rspace scriptlevel stretchy symmetric width"""
_UNSEEN = {"script", "style", "svg", "template", "title", "textarea", "select", "button", "iframe", "noscript"}

# Pages allow no inline style, so the few that tables and formulas need become classes.
CLASS_OF_STYLE = {
    "text-align:left": "al-l",
    "text-align:right": "al-r",
    "text-align:center": "al-c",
    "padding-left:0;": "pl-0",
    "padding-left:1em": "pl-1",
    "padding-right:0;": "pr-0",
    "width:50%": "w-50",
    "width:100%": "w-100",
    "border-top": "b-t",
    "border-bottom": "b-b",
    "border-left": "b-l",
    "border-right": "b-r",
}
_CLASSES = {tag: set(CLASS_OF_STYLE.values()) for tag in ("td", "th", "mtd", "mtable")}
_CLASSES["span"] = {"tok-c", "tok-s", "tok-n", "tok-k", "tok-d"}
_TAGS = {*_HTML.split(), *_MATHML.split()}
_ATTRIBUTES = {tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()} | {
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}


def sanitise(html: str, embed: Callable[[str], str | None]) -> Markup:
    """`embed` turns an image's source into a `data:` address, or into None to leave it out."""

    def allowed(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return embed(value)
        if attribute == "alt":
            return value or "image"  # so that one left out leaves a trace
        return None if attribute == "href" and not value.startswith(("http://", "https://", "mailto:")) else value

    return Markup(
        nh3.clean(
            html,
            tags=_TAGS,
            clean_content_tags=_UNSEEN,
            attributes=_ATTRIBUTES,
            allowed_classes=_CLASSES,
            attribute_filter=allowed,
            url_schemes={"http", "https", "mailto", "data", "attachment"},
        )
    )
