"""Markup that would run, load or cover something if a page let it through."""

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

# Relative, so that a browser would ask the test's own server.
RUN = "console.log('ran')"
HOSTILE_SVG = (
    f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="{RUN}"><script>{RUN}</script>'
    '<image href="/loaded"/><rect width="40" height="30"/></svg>'
)
HOSTILE_HTML = [
    f"<script>{RUN}</script>",
    f'<img src="/loaded" srcset="/loaded 2x" onerror="{RUN}">',
    f'<details open ontoggle="{RUN}">x</details>',
    f'<a href=" javascript:{RUN}">a</a> [b](javascript:{RUN}) <a href="data:text/html,x">c</a>',
    "![](/loaded)",
    f'<iframe srcdoc="<script>{RUN}</script>" src="/loaded"></iframe>',
    '<link rel="stylesheet" href="/loaded"><style>@import "/loaded"; main {display: none}</style>',
    '<meta http-equiv="refresh" content="0; url=/loaded"><base href="/loaded">',
    '<object data="/loaded"></object><embed src="/loaded"><video poster="/loaded"></video>',
    '<table background="/loaded"><tr><td style="background: url(/loaded)" class="score" id="notebook"></table>',
    f'<form action="/loaded"><input autofocus onfocus="{RUN}"></form>',
    f'<math><mtext><table><mglyph><style><!--</style><img title="--&gt;&lt;img src=1 onerror={RUN}&gt;">',
    f"</div></pre></main><script>{RUN}</script>",
    f"$\\text{{</math><script>{RUN}</script>}}$",
    HOSTILE_SVG,
]
