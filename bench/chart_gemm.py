"""Draws the speed of the llm cases over cuBLASLt's, a dot for each, as SVG.

usage: weft-bench gemm --device cuda --json | python3 bench/chart_gemm.py >docs/gemm.svg
"""

import json
import sys
from statistics import geometric_mean

from svg import start, text

LEFT, COLUMN, TOP, PLOT = 56, 62, 44, 280
LOWEST, HIGHEST = 0.8, 1.25
GAIN, LOSS = "#2b5c8a", "#d95f02"


def height_of(ratio: float) -> float:
    return TOP + PLOT * (HIGHEST - ratio) / (HIGHEST - LOWEST)


def main() -> None:
    lines = [line for line in map(json.loads, sys.stdin) if line["case"].startswith("llm:")]
    ratios: dict[str, list[float]] = {}
    for line in lines:
        m = line["case"].removeprefix("llm:").split("x")[0]
        ratios.setdefault(m, []).append(line["us"]["cublaslt-best"] / line["us"]["weft"])
    right = LEFT + COLUMN * len(ratios)
    print(start(right + 10, TOP + PLOT + 56))
    print(
        text(10, 20, f"Speed over cuBLASLt's best in bf16, for ten weights: {lines[0]['hardware']}")
    )
    for tenths in range(8, 13):
        y = height_of(tenths / 10)
        print(f'<path d="M{LEFT} {y:.0f}H{right}" stroke="{"#444" if tenths == 10 else "#ddd"}"/>')
        print(text(LEFT - 8, y + 4, f"{tenths / 10:.1f}", "end"))
    print(text(LEFT - 8, TOP + PLOT + 24, "M", "end"))
    print(text(LEFT - 8, TOP + PLOT + 44, "mean", "end"))
    for column, (m, found) in enumerate(ratios.items()):
        middle = LEFT + COLUMN * (column + 0.5)
        print(text(middle, TOP + PLOT + 24, m, "middle"))
        print(text(middle, TOP + PLOT + 44, f"{geometric_mean(found):.2f}", "middle"))
        for number, ratio in enumerate(found):
            x, colour = middle + 4 * (number - len(found) / 2), GAIN if ratio >= 1 else LOSS
            print(f'<circle cx="{x:.0f}" cy="{height_of(ratio):.0f}" r="3" fill="{colour}"/>')
    print("</svg>")


if __name__ == "__main__":
    main()
