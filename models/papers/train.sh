#!/usr/bin/env bash
# Trains one system of the two papers on a CPU, and exports it as FOLDER/SYSTEM.onnx.
# Needs: pip install ".[train,simulate]". Run the same command again to resume.
# PERCENT=1 tries the recipe on a hundredth of the events and steps; give it a folder of its own.
# PRECISION=bf16-mixed is about twice as fast, on a CPU that has such instructions.
set -euo pipefail
usage="usage: train.sh FOLDER SYSTEM [FILE...]
SYSTEM: multipartau, more-inputs, singlepartau, particletransformer, lorentznet or deeptau"
folder=${1:?$usage}
system=${2:?$usage}
shift 2
here=$(dirname "$(realpath "$0")")
cld=$here/../default/cld
epochs=10 # an interruption loses one at most

scaled() { echo $(($1 * ${PERCENT:-100} / 100)); }

simulate() { # name, process, events, further options
    [ -f "$folder/$1.root" ] || taureco simulate "$2" -n "$(scaled "$3")" --vary --vertex both \
        -o "$folder/$1.root" "${@:4}"
}

prepare() { # name, further options and files
    jets=$folder/$1
    if [ ! -f "$jets/made-from.txt" ] || [ "$(cat "$jets/made-from.txt")" != "${*:2}" ]; then
        taureco prepare "${@:2}" -o "$jets" --validation 0.05 --test 0 --force
        echo "${*:2}" >"$jets/made-from.txt"
    fi
}

jets_at_91_gev() { # full-simulation files to add
    mkdir -p "$folder"
    simulate tautau-91 tautau 600000 --reuse 3 --seed 101
    simulate qq-91 qq 60000 --reuse 2 --seed 102
    prepare jets-91 "$folder"/{tautau,qq}-91.root "$@"
    # The default model's CLD full-simulation jets, four times over.
    data="[{path: '$jets'}, {path: '$cld-wide', repeat: 4}, {path: '$cld-narrow', repeat: 4}]"
}

jets_at_380_gev() { # full-simulation files to add
    mkdir -p "$folder"
    simulate zh-380 zh-tautau 80000 --energy 380 --reuse 2 --seed 103
    simulate qq-380 qq 80000 --energy 380 --reuse 2 --seed 104
    prepare jets-380 --halo 0.75 "$folder"/{zh,qq}-380.root "$@"
    data="[{path: '$jets'}]"
}

fit() { # preset, jets to show in all, further options
    taureco train --set data="$data" -o "$folder/$1" --preset "$1" --threads 1 --device cpu \
        --epochs $epochs --set epoch_jets=$(($(scaled "$2") / epochs)) \
        --set validation_jets="$(scaled 10000)" --set precision="${PRECISION:-auto}" "${@:3}"
}

finish() { taureco export "${@:2}" -o "$folder/$1.onnx" --name "$1" --force; }

# The papers show hundreds of times more jets. In a short training, Muon gets further than AdamW.
muon=(--set optimiser=muon --set schedule=one-cycle --set warmup=0.1)
short_2026=("${muon[@]}" --batch-size 512 --learning-rate 1.5e-3
    --set network.dropout=0 --set pcgrad=false
    --set network.angle_unit=0.01 --set network.log_pt_unit=0.1
    --set huber_delta=0.1 --set huber_weight=10)

case $system in
multipartau)
    jets_at_91_gev "$@"
    fit multipartau 5500000 "${short_2026[@]}"
    finish multipartau "$folder/multipartau/model.ckpt"
    finish multipartau-int8 "$folder/multipartau/model.ckpt" --int8
    ;;
more-inputs) # MultiParTau, with what its paper does not read
    jets_at_91_gev "$@"
    fit multipartau 5500000 "${short_2026[@]}" --config "$here/more-inputs.yaml" \
        -o "$folder/more-inputs" # the last -o counts
    finish more-inputs "$folder/more-inputs/model.ckpt"
    ;;
singlepartau)
    jets_at_91_gev "$@"
    fit singlepartau-identity 1000000 "${short_2026[@]}"
    fit singlepartau-charge 700000 "${short_2026[@]}"
    fit singlepartau-decay-mode 1500000 "${short_2026[@]}"
    fit singlepartau-kinematics 3000000 "${short_2026[@]}"
    finish singlepartau "$folder"/singlepartau-{identity,charge,decay-mode,kinematics}/model.ckpt
    ;;
particletransformer | lorentznet | deeptau)
    jets_at_380_gev "$@"
    case $system in
    particletransformer) fit "$system" 900000 "${muon[@]}" --batch-size 128 --learning-rate 1e-3 ;;
    lorentznet) fit "$system" 900000 "${muon[@]}" --learning-rate 3e-3 ;;
    deeptau) fit "$system" 800000 "${muon[@]}" --batch-size 128 --learning-rate 1.5e-3 ;;
    esac
    finish "$system" "$folder/$system/model.ckpt"
    ;;
*)
    echo "$usage" >&2
    exit 2
    ;;
esac
