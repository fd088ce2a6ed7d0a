#!/usr/bin/env bash
# Installs taureco on top of the Key4hep release that is set up: bash install.sh FOLDER
# Afterwards, in each new shell, set up the release and then: source FOLDER/setup.sh
set -eo pipefail
folder=$(realpath -m "${1:?name a folder to install into}")
cd "$(dirname "$0")/.."

python -m venv --system-site-packages "$folder"
source "$folder/bin/activate"
# Every package of the release keeps its version, but for uproot: releases ship one that is too
# old, and it is pure Python.
pip list --format freeze | grep -v '^uproot==' > "$folder/stack.txt"
pip install -c "$folder/stack.txt" -r requirements/base.txt
python -c 'import onnxruntime' 2> /dev/null || pip install -c "$folder/stack.txt" onnxruntime
pip install --no-deps .

# The release's PYTHONPATH outranks a virtual environment, and k4run starts the release's Python.
packages=$(python -c 'import site; print(site.getsitepackages()[0])')
printf 'source %q\nexport PYTHONPATH=%q${PYTHONPATH:+:$PYTHONPATH}\n' \
    "$folder/bin/activate" "$packages" > "$folder/setup.sh"
source "$folder/setup.sh"
taureco info
