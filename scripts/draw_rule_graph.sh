#!/usr/bin/env bash
# Redraw the README's rule graph. It needs Graphviz, and snakemake on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# One study shows every rule. tred drops the arrows that a longer path implies.
snakemake --rulegraph --config 'studies=[comparisons]' out="$scratch" |
    tred | dot -Grankdir=LR -Gdpi=110 -Tpng >docs/images/rules.png
