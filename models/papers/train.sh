#!/usr/bin/env bash
# Trains and exports every system of the two papers on a budget of one core for about an hour.
set -euo pipefail
folder=${1:?usage: train.sh FOLDER CLD_TRAINING_FILE...}
shift
mkdir -p "$folder"

if [ ! -d "$folder/jets" ]; then
    taureco simulate tautau -n 250000 --reuse 5 --vary --vertex both --seed 101 -o "$folder/tautau.root"
    taureco simulate qq -n 30000 --reuse 2 --vary --vertex both --seed 102 -o "$folder/qq.root"
    taureco prepare "$folder"/{tautau,qq}.root "$@" -o "$folder/jets" --halo 0.75 --validation 0.03 --test 0
fi

fit() { # preset, thousands of jets in all, further options
    taureco train "$folder/jets" -o "$folder/$1" --preset "$1" --threads 1 --epochs 4 \
        --batch-size 256 --set epoch_jets=$(($2 * 250)) --set validation_jets=4000 \
        --set lowest_pt=0 "${@:3}"
}
sharpen() { # with the paper's Huber delta of 1, the pT resolution takes far longer to improve
    taureco train "$folder/jets" -o "$folder/$1-sharp" --init "$folder/$1/model.ckpt" --threads 1 \
        --set epoch_jets=$(($2 * 250)) --set huber_delta=0.02 "${@:3}"
}
finish() { taureco export "${@:2}" -o "$folder/$1.onnx" --name "$1" --force; }
narrow=(--set 'network.embedding=[64, 128, 64]' --set 'network.pair_embedding=[16, 16]'
    --set network.heads=4 --set network.dropout=0 --learning-rate 2e-3)

for task in identity charge decay-mode; do fit singlepartau-$task 600 "${narrow[@]}"; done
fit singlepartau-kinematics 4500 "${narrow[@]}"
sharpen singlepartau-kinematics 1500 --learning-rate 1e-3
finish singlepartau "$folder"/singlepartau-{identity,charge,decay-mode,kinematics-sharp}/model.ckpt

fit particletransformer 400 "${narrow[@]}" --set network.layers=4
fit lorentznet 200
fit deeptau 48 --batch-size 64 --learning-rate 5e-4 --set precision=bf16-mixed
fit multipartau 400 --learning-rate 5e-4 --set network.dropout=0 --set precision=bf16-mixed
sharpen multipartau 900 --set pcgrad=false --set 'task_weights={kinematics: 10}'
for system in particletransformer lorentznet deeptau; do
    finish $system "$folder/$system/model.ckpt"
done
finish multipartau "$folder/multipartau-sharp/model.ckpt"
finish multipartau-int8 "$folder/multipartau-sharp/model.ckpt" --int8
