"""Draws the chain's variants as an SVG bar chart.

usage: weft stencil GRID --compare --json | python3 bench/chart_variants.py >docs/variants.svg
"""

import json
import sys

from svg import start, text

LEFT, BARS, WIDTH, TOP, ROW = 220, 440, 740, 54, 20
COLOURS = {"auto": "#d95f02", "naive": "#b8c4d0", "kloop": "#6b93b8", "pipeline": "#2b5c8a"}


def main() -> None:
    report = json.load(sys.stdin)
    rows = [
        row
        for row in report["comparison"]
        if row["operator"] == "nabla4-interpolation" and row["renumbered"] == report["renumbered"]
    ]
    height = TOP + ROW * len(rows) + 10
    title = f"{report['grid']}, {report['levels']} levels, {report['device_name']}"
    print(start(WIDTH, height))
    print(text(10, 20, f"Share of the floor, and microseconds: {title}"))
    for share in (0, 25, 50, 75, 100):
        x = LEFT + BARS * share / 100
        print(text(x, TOP - 10, f"{share}%", "middle"))
        print(f'<path d="M{x:.0f} {TOP - 4}V{height - 8}" stroke="#ddd"/>')
    for number, row in enumerate(rows):
        y, length = TOP + ROW * number, BARS * row["share_of_floor"]
        colour = COLOURS[row["variant"].split("-")[-1]]
        print(text(LEFT - 8, y + 12, row["variant"], "end"))
        print(f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="15" fill="{colour}"/>')
        print(text(LEFT + length + 6, y + 12, f"{row['seconds'] * 1e6:.0f}"))
    print("</svg>")


if __name__ == "__main__":
    main()
