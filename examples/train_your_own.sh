#!/usr/bin/env bash
# From EDM4hep files to a trained model to taus, in about two minutes.
# Needs: pip install ".[train,simulate]". Your own files can replace the two simulated ones.
set -euo pipefail
folder=${1:?usage: train_your_own.sh FOLDER}
events=${EVENTS:-20000}
mkdir -p "$folder"

taureco simulate tautau -n "$events" --vary -o "$folder/tautau.root"
taureco simulate qq -n $((events / 5)) --vary -o "$folder/qq.root"
taureco prepare "$folder/tautau.root" "$folder/qq.root" -o "$folder/jets"
taureco train "$folder/jets" -o "$folder/run" --epochs 5 --batch-size 256
taureco export "$folder/run/model.ckpt" -o "$folder/mine.onnx"
taureco evaluate "$folder/jets" -m "$folder/mine.onnx" -m baseline -o "$folder/report"
taureco run "$(dirname "$0")/events.edm4hep.root" -m "$folder/mine.onnx" --truth -o "$folder/taus.root"
