#!/usr/bin/env bash
# Makes the datasets in this folder from the CLD full-simulation and IDEA Delphes training events.
set -euo pipefail
samples=${1:?usage: prepare.sh SAMPLES}
here=$(dirname "$(realpath "$0")")
cld=$samples/cld_fullsim/train

dataset() { taureco prepare "${@:2}" -o "$here/$1" --validation 0.2 --test 0 --force && rm "$here/$1/test.parquet"; }
dataset cld-narrow "$cld"/z{tautau,qq}_narrow_*.root "$cld"/zll_*.root
dataset cld-higher-energy "$cld"/{zh,tautau}_*.root
dataset cld-wide "$cld"/z{tautau,qq}_wide_*.root
dataset idea "$samples"/idea_delphes/train/*.root
