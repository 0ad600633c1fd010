import random
import re
from base64 import b64decode, b64encode
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.lexers.python import PythonLexer

from autograder.reports.render import MarkdownDocument, code_lines, render_markdown, render_outputs, render_phrase
from autograder.reports.render import code as code_module
from autograder.reports.render import markdown as markdown_module
from tests.reports.markup import HOSTILE_HTML, PNG


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def assert_inert(html):
    page = Parsed(html)
    assert not {"script", "style", "svg", "iframe", "object", "embed", "form", "meta", "link", "base"} & {*page.tags}
    for name, value in page.attributes:
        assert not name.startswith("on")
        assert name not in ("style", "id", "srcset", "background")
        assert name != "src" or value.startswith("data:image/")
        assert name != "href" or value.startswith(("http", "mailto:"))


@pytest.mark.parametrize(
    "text",
    [
        "$x^2$",
        "Then\n$$\na\n= b\n- c\n$$\nfollows",
        "| a | b |\n|---|---|\n| $|x|$ | 2 |",
        r"\begin{align*} a &= b \\ c &= d \end{align*}",
        r"\begin{eqnarray} a &=& b \end{eqnarray}",
        r"\begin{equation}\begin{split} a &= b \end{split}\end{equation}",
        "Then $$\na = b\n$$\nfollows",
        "Then $$\n\\begin{align} a &= b \\\\ c &= d \\end{align}\n$$",
        '<div class="alert">\n<b>Note</b> $x_1 * y_1 * z$\n</div>',
        r"$\def\sq#1{#1 \cdot #1} \sq{a} + \sq{b} = \cancelto{0}{c}$",
        r"$\mbox{if } \mathbbm{1}_{a*b} c*d$",
        r"$\newcommand{\R}{\mathbb{R}} \DeclareMathOperator{\tr}{tr} \tr \R$",
    ],
)
def test_maths_is_typeset(text):
    page = Parsed(render_markdown(text))
    assert page.tags.count("math") == 1
    assert not {"code", "li", "em"} & {*page.tags}
    assert "$" not in page.text


@pytest.mark.parametrize("text", ["`$a$`", "```\n$a$\n```", "    $a$", r"\$a\$", "$a\n\n$"])
def test_dollars_outside_maths_stay(text):
    page = Parsed(render_markdown(text))
    assert "math" not in page.tags
    assert page.text.count("$") == 2


@pytest.mark.parametrize(
    ("latex", "rows"),
    [(r"a = b \\ c = d", 2), (r"\begin{matrix} a \\ b \end{matrix} \\ c", 4), (r"\begin{align} a \\ b \end{align}", 2)],
)
def test_two_backslashes_start_a_new_line(latex, rows):
    assert Parsed(render_markdown(f"$$ {latex} $$")).tags.count("mtr") == rows


def test_a_rubric_item_has_maths_and_no_paragraph():
    assert Parsed(render_phrase("**Uses** $x$ <script>a</script>")).tags == ["strong", "math", "mi"]


def test_an_interactive_figure_leaves_one_note():
    set_up = {"data": {"text/html": "<script>window.PlotlyConfig = {}</script>"}}
    figure = {"data": {"application/vnd.plotly.v1+json": {"data": []}}}
    assert render_outputs([figure]) == render_outputs([set_up, figure])
    assert "interactive" in render_outputs([figure])
    assert "interactive" not in render_outputs([{"data": figure["data"] | {"image/png": PNG}}])


def test_a_macro_holds_in_other_cells():
    document = MarkdownDocument([r"$\newcommand{\norm}[1]{\lVert #1 \rVert}$"])
    assert Parsed(render_markdown(r"$\norm{x_{1}}$", None, document)).text.strip() == "‖x1‖"


@pytest.mark.parametrize(
    "latex",
    [
        r"\nosuchcommand <b>",
        "{x" * 2400,
        r"\def\a{" + r"\sqrt" * 400 + r"\a}\a",
        r"\gdef\a{" + r"\sqrt" * 400 + r"\a}\a",
        r"\newcommand{\a}[1]{\a{#1#1#1#1}}\a x",
        r"\def\a#1{#1{#1#1#1}}\a\a",
        r"\def\a{" + "{" * 4 + r"\a" + "}" * 4 + r"}\a",
    ],
    ids=["unknown", "deep", "recursive", "recursive-gdef", "growing", "applied-to-itself", "nesting"],
)
def test_a_formula_that_cannot_be_typeset_is_shown_as_typed(latex):
    assert Parsed(render_markdown(f"$${latex}$$")).text.strip() == latex


def test_images_come_from_attachments_files_and_the_text():
    text = (
        f"![](attachment:a%20b.png) ![](./img/c.png) ![](data:image/png;base64,{PNG}) ![far](https://x.invalid/a.png)"
    )
    html = render_markdown(
        text, {"a b.png": {"image/png": [PNG]}}, MarkdownDocument(files={"img/c.png": b64decode(PNG)})
    )
    assert [value for name, value in Parsed(html).attributes if name == "src"] == [f"data:image/png;base64,{PNG}"] * 3


def test_the_same_text_shows_each_students_own_attachment():
    other = b64encode(b"other").decode()
    assert PNG in render_markdown("![](attachment:a.png)", {"a.png": {"image/png": PNG}})
    assert other in render_markdown("![](attachment:a.png)", {"a.png": {"image/png": other}})


def test_repeating_an_image_cannot_swell_the_page(monkeypatch):
    monkeypatch.setattr(markdown_module, "MAX_IMAGE_BYTES", 3 * len(PNG))
    assert render_markdown("![](attachment:a)" * 50, {"a": {"image/png": PNG}}).count(PNG) == 3


@pytest.mark.parametrize(
    "text",
    [
        "|a" * 200 + "\n" + "|-" * 200 + "\nx" * 300,
        f"[a]: https://{'x' * 2000}\n\n" + "[a] " * 500,
        r"$\def\a{" + "x+" * 1000 + "}$" + r" $\a$" * 400,
    ],
    ids=["table", "link", "macro"],
)
def test_a_small_text_cannot_swell_the_page(text):
    assert len(render_markdown(text)) < 10 * len(text)


def test_thousands_of_unclosed_formulas_are_shown_as_typed():
    assert Parsed(render_markdown("$$a\n\n" * 9000)).tags == ["pre"]


def test_outputs_read_as_they_did_in_the_notebook():
    page = Parsed(
        render_outputs(
            [
                {"output_type": "stream", "name": "stdout", "text": ["10%\r", "50%\r"]},
                {"output_type": "stream", "name": "stdout", "text": "100%\n"},
                {"output_type": "error", "traceback": ["\x1b[0;31mKeyError\x1b[0m: <k>"]},
                {"data": {"text/html": "<style>a{}</style><table><tr><td>7</td></tr></table>", "text/plain": "no"}},
                {"data": {"text/html": "<div><script>plot()</script></div>", "text/plain": "Widget"}},
                {"data": {"image/png": PNG, "text/plain": "<Figure>"}},
            ]
        )
    )
    assert re.sub(r"This output.*see it\.", " NOTE", page.text).split() == [
        "100%",
        "KeyError:",
        "<k>7",
        "NOTE",
        "Widget",
    ]
    assert {"table", "img"} <= {*page.tags}


def test_a_flood_of_output_is_shortened():
    html = render_outputs(
        [{"output_type": "stream", "text": "line\n"}] * 50_000 + [{"data": {"text/plain": "x"}}] * 999
    )
    assert len(html) < 30_000
    assert "900 more outputs" in html


pieces = st.lists(st.sampled_from([*HOSTILE_HTML, *"$`<>\"'\n\\", "$$", "<math>", "<mtext>", "<table>", "\ud800"]))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(pieces.map("".join))
def test_no_markup_stays_active(text):
    assert_inert(render_markdown(text))
    assert_inert(render_phrase(text))
    kinds = ["text/html", "text/markdown", "text/latex", "text/plain", "image/svg+xml", "image/png"]
    assert_inert(render_outputs([{"data": {kind: text}} for kind in kinds]))


words = st.sampled_from(["output_type", "stream", "error", "text", "data", "traceback", "image/png", "text/html", "a"])
shapes = st.recursive(st.none() | st.integers() | words, lambda part: st.lists(part) | st.dictionaries(words, part))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(shapes, max_size=4))
def test_outputs_and_attachments_of_any_shape_render(values):
    assert_inert(render_outputs(values))
    for value in values:
        assert_inert(render_markdown("![](attachment:a)", {"a": value}))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["def", "f", '"""', *"'\"\\\n #<&1."])).map("".join))
def test_highlighting_changes_no_text(source):
    lines = code_lines(source)
    assert [Parsed(line).text for line in lines] == source.split("\n")
    assert all(len(re.findall("<span", line)) == line.count("</span>") for line in lines)


def test_the_quick_rules_highlight_as_pygments_own_do(monkeypatch):
    pieces = 'match |case |x|é|f"|"|\'|\n|  | |1|.|e5|=|:|_|__init__|def |yield from|@|-|>|\\|(|)|{|}|#|rb|import |is'
    choose = random.Random(1).choices
    sources = ["".join(choose(pieces.split("|"), k=14)) for _ in range(2000)]
    quick = list(map(code_lines, sources))
    monkeypatch.setattr(code_module, "_LEXER", PythonLexer())
    assert quick == list(map(code_lines, sources))
