#!/usr/bin/env bash
# Generates the default model's simulated training jets in FOLDER/simulated-cld and -idea.
set -euo pipefail
folder=${1:?usage: simulate.sh FOLDER}
mkdir -p "$folder/events"

seed=0
sample() { # detector, vertex spread, process, energy, events, reuse
    seed=$((seed + 1))
    local file=$folder/events/$1_$3_$seed.root
    [ -f "$file" ] || taureco simulate "$3" -o "$file" --detector "$1" --vertex "$2" \
        --energy "$4" --events "$5" --reuse "$6" --seed $seed --vary
}

sample cld both tautau 91.2 700000 5
sample cld both tautau 160:380 240000 4
sample cld both qq 91.2 110000 2
sample cld both qq 160:380 16000 2
sample cld both ll 91.2 60000 3
sample cld both ww 161:380 30000 2
sample cld both zh-tautau 240:380 60000 3
sample cld narrow zh-tautau 240 120000 3
sample cld both zh-gg 240:380 6000 2
sample idea narrow tautau 91.2 160000 4
sample idea narrow tautau 160:380 40000 4
sample idea narrow qq 91.2 36000 2
sample idea narrow qq 160:380 4000 1
sample idea narrow ll 91.2 16000 2
sample idea narrow ww 161:380 8000 1
sample idea narrow zh-tautau 240:380 20000 2
sample idea narrow zh-tautau 240 50000 2
sample idea narrow zh-gg 240:380 3000 1
sample idea wide tautau 91.2 16000 2
sample idea wide qq 91.2 4000 1

for detector in cld idea; do
    taureco prepare "$folder/events/$detector"_*.root -o "$folder/simulated-$detector" \
        --validation 0.04 --test 0 --force
done
