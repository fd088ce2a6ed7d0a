#!/usr/bin/env bash
# Generates the default model's simulated jets, as the datasets FOLDER/simulated-*.
set -euo pipefail
folder=${1:?usage: simulate.sh FOLDER}
mkdir -p "$folder/events"

seed=0
group=
sample() { # detector, vertex spread, process, energy, events, reuse
    seed=$((seed + 1))
    local file=$folder/events/$group$1_$3_$seed.root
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

# Each set-up by itself, to even out the working points on.
for setup in "cld narrow" "cld wide" "idea narrow"; do
    name=${setup/ /-}
    group=apart-$name-
    sample $setup tautau 91.2 24000 4
    sample $setup tautau 240:365 4000 4
    sample $setup qq 91.2 30000 3
    sample $setup ll 91.2 3000 3
    sample $setup zh-tautau 240 4000 2
    taureco prepare "$folder/events/$group"*.root -o "$folder/simulated-$name" \
        --validation 0.8 --test 0 --force
done
