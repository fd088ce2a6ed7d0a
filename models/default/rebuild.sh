#!/usr/bin/env bash
# Rebuilds the bundled model from this repository alone. Needs: pip install ".[train,simulate]"
# It takes about an hour on two cores and 4 GB in FOLDER. A rerun resumes.
set -euo pipefail
folder=$(realpath -m "${1:?usage: rebuild.sh FOLDER}")
here=$(dirname "$(realpath "$0")")
bundled=$here/../../taureco/model/bundled

[ -f "$folder/simulated/train.parquet" ] || "$here/simulate.sh" "$folder"
cd "$folder"
ln -sfn "$here/cld" cld
ln -sfn "$here/idea" idea
[ -f pretrain/model.ckpt ] || taureco train simulated --config "$here/pretrain.yaml" -o pretrain
taureco train --config "$here/finetune.yaml" --init pretrain/model.ckpt -o finetune --new-working-points
taureco export finetune/model.ckpt -o "$bundled/default.onnx" --checkpoint "$bundled/default.ckpt" --force
