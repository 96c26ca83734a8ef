"""Draws the README's table of speeds as an SVG bar chart.

usage: python3 bench/chart_headline.py <README.md >docs/headline.svg
"""

import re
import sys

from svg import start, text

LEFT, UNIT, WIDTH, TOP, ROW = 290, 95, 760, 54, 24
COLOURS = {"Sparse": "#2b5c8a", "CG": "#d95f02", "ICON's": "#1b9e77", "Dense": "#7570b3"}


def main() -> None:
    table = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", sys.stdin.read())
    rows = re.findall(r"^\| ([^|]+) \| [^|]+ \| ([\d.]+) \|$", table, re.M)
    height = TOP + ROW * len(rows) + 10
    print(start(WIDTH, height))
    print(text(10, 20, "Weft's speed over its peer, on an H100"))
    for number, (work, ratio) in enumerate(rows):
        y, length, colour = TOP + ROW * number, UNIT * float(ratio), COLOURS[work.split()[0]]
        print(text(LEFT - 8, y + 13, work, "end"))
        print(f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="17" fill="{colour}"/>')
        print(text(LEFT + length + 6, y + 13, ratio))
    print(text(LEFT + UNIT, TOP - 12, "the peer", "middle"))
    print(f'<path d="M{LEFT + UNIT} {TOP - 6}V{height - 8}" stroke="black"/>')
    print("</svg>")


if __name__ == "__main__":
    main()
