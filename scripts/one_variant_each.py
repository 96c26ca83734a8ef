#!/usr/bin/env python3
"""usage: scripts/one_variant_each.py <compile_commands.json >fewer.json

Keeps one command for a file that is compiled in several variants. The files take the variants in
turn, so that the headers of each instruction set are still seen.
"""

import json
import sys


def main() -> None:
    commands: dict[str, list[dict[str, str]]] = {}
    for command in json.load(sys.stdin):
        commands.setdefault(command["file"], []).append(command)
    kept, turn = [], 0
    for name, variants in sorted(commands.items()):
        turn += name.endswith(".c") and len(variants) > 1
        kept.append(variants[turn % len(variants)])
    json.dump(kept, sys.stdout, indent=0)


if __name__ == "__main__":
    main()
