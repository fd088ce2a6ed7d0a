#!/usr/bin/env bash
# Rebuilds the bundled model from this repository alone. Needs: pip install ".[train,simulate]"
# It takes about two hours of one core and 6 GB in FOLDER. A rerun resumes.
set -euo pipefail
folder=$(realpath -m "${1:?usage: rebuild.sh FOLDER}")
here=$(dirname "$(realpath "$0")")
bundled=$here/../../taureco/model/bundled

[ -f "$folder/simulated-idea-narrow/train.parquet" ] || "$here/simulate.sh" "$folder"
cd "$folder"
for dataset in cld-narrow cld-wide cld-higher-energy idea; do ln -sfn "$here/$dataset" $dataset; done
taureco train --config "$here/pretrain.yaml" -o pretrain
taureco train --config "$here/finetune.yaml" --init pretrain/best.ckpt -o finetune
taureco export finetune/model.ckpt -o "$bundled/default.onnx" --checkpoint "$bundled/default.ckpt" --force
