#!/usr/bin/env bash
# Redraw the README's rule graph. It needs Graphviz, ordcore[encoders], conda and snakemake on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# This study has every rule. tred drops the arrows that a longer path implies.
cat >"$scratch/study.yaml" <<END
studies: [comparisons]
comparisons: {datasets: [texts], methods: [own]}
methods: {own: {estimator: sklearn.svm.SVC, conda: "$PWD/envs/environment.yaml"}}
datasets: {texts: {like: CEFR-SP, encoder: intfloat/e5-small-v2}}
END
snakemake --rulegraph --configfile "$scratch/study.yaml" --config out="$scratch/results" |
    tred | dot -Grankdir=LR -Gdpi=110 -Tpng >docs/images/rules.png
