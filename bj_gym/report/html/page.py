"""A self-contained HTML page, with no scripts and no external resources."""

from bj_gym._system.frames import html_text
from bj_gym._system.version import __version__

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c;
       max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { border-bottom: 2px solid #187648; margin-top: 1.6em }
p { color: #555; max-width: 50em }
img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1em }
th, td { padding: 3px 12px; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
.chart th, .chart td { padding: 0 4px; min-width: 1.4em; text-align: center; font-size: 12px }
.chart td { border: 1px solid #ccc }
.differs { font-weight: bold; outline: 2px solid #111; outline-offset: -2px }
.row { display: flex; flex-wrap: wrap; gap: 0 2em; align-items: flex-start }
summary { cursor: pointer; font-weight: 600; margin: .5em 0 }
"""


def html_page(title: str, body: str, style: str = "") -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{html_text(title)}</title><style>{_STYLE}{style}</style></head>\n"
        f"<body>{body}\n<p>bj-gym {__version__}</p></body></html>\n"
    )
