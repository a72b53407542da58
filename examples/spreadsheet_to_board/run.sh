#!/bin/sh
# From a spreadsheet's export to firmware and a live monitor. Works in a new folder, greenhouse/.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir greenhouse
cd greenhouse
cp "$here/greenhouse.csv" .
set -x

# See how the file was read, and how well the model would do with no labels, and with all.
toolchain init greenhouse.csv --ram 8k --target host
toolchain train -o greenhouse.dfdt
toolchain simulate --report report.html

# The first build writes the project. The second keeps its model, and compiles your sensors in.
toolchain build
cp "$here/sensors.cpp" build/src/sensors.cpp
toolchain build

toolchain monitor --emulate --seconds 3 --record new_rows.csv
