#!/usr/bin/env bash
# Exports the launches of a program, and runs them on this machine's NVIDIA GPU. It needs nvcc, make and Nsight Compute.
#
#	tools/microbench/exported.sh LANEBOOK PROGRAM.go FOLDER
#
# It prints a line for each NDRange launch: its folder, whether its results agree, and its time in microseconds by the
# folder's own driver and by Nsight Compute. The last is the median of three runs with the caches flushed.
set -euo pipefail
"$1" export "$2" -o "$3" --limit 1000 >/dev/null
cd "$3"
grep -L sycl::nd_range -- */kernel.cpp | xargs -r dirname | xargs -r rm -r
printf '%s\n' * | xargs -P "$(nproc)" -I{} sh -c 'cd {} && { make -s -k cuda-check cuda-time 2>/dev/null; ./cuda-check check >checked || true; }'
for folder in *; do (
	cd "$folder"
	timed=./cuda-time
	[ -x $timed ] || timed=./cuda-check
	$timed time >/dev/null
	own=$(sed 's/.*"median_ns":\([0-9]*\).*/\1/' measured-cuda.json)
	nsight=$(ncu --csv --clock-control none --metrics gpu__time_duration.sum --kernel-name-base demangled \
		--kernel-name regex:lanebook:: --launch-count 3 --kill yes $timed time | tee ncu.log | grep gpu__time_duration |
		sed 's/.*,"\(.*\)"$/\1/; s/,//g' | sort -n | sed -n 2p || true)
	awk -v OFS='\t' -v own="$own" -v nsight="$nsight" -v folder="$folder" \
		'END { print folder, /agree with/ ? "agrees" : /order of atomics/ ? "order" : "DIFFERS", own / 1000, nsight / 1000 }' checked
) done
