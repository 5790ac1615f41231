#!/usr/bin/env bash
# Builds lanebook and registers it with Jupyter. Written for bash 3.2, which macOS has.
set -euo pipefail

usage() {
	cat <<'END'
Usage: ./install.sh [--prefix DIR] [--echarts FILE] [--lab [-- JUPYTERLAB_OPTION...]]
       ./install.sh [--prefix DIR] --uninstall

Builds lanebook and registers it with Jupyter, for you alone. It needs Go, and no root.

  --lab           also open the tour in JupyterLab: yours, or else a private one
  --prefix DIR    install only into DIR/bin and DIR/share/jupyter
  --echarts FILE  use this echarts.min.js for live charts, and fetch none
  --uninstall     remove what this script wrote
END
}

echarts_version=5.6.0
echarts_sha256=bf4a223524e40b77c304bec67e1222cf551f14880cf42c69dc046558e11c07b1 # of dist/echarts.min.js

die() {
	echo "install.sh: $*" >&2
	exit 2
}

note() { echo "install.sh: $*" >&2; }

have() { command -v "$1" >/dev/null 2>&1; }

# absolute also expands a ~, which the shell leaves alone in --prefix=~/x.
absolute() {
	case $1 in
	/*) echo "$1" ;;
	\~ | \~/*) echo "$HOME${1#\~}" ;;
	*) echo "$PWD/$1" ;;
	esac
}

# clone prints the folder of this script, through any links to it.
clone() {
	local path=$0 target
	while [ -L "$path" ]; do
		target=$(readlink "$path")
		case $target in
		/*) path=$target ;;
		*) path=$(dirname "$path")/$target ;;
		esac
	done
	CDPATH='' cd -- "$(dirname "$path")" && pwd
}

need_go() {
	local wanted
	wanted=$(sed -n 's/^go //p' "$source/go.mod")
	have go || die "install Go $wanted or later (https://go.dev/dl/), and run this again"
	# Go may fetch a newer toolchain by itself, so let it judge whether it can build the module.
	(cd "$source" && GOWORK=off go list -m) >/dev/null 2>&1 ||
		die "install Go $wanted or later (https://go.dev/dl/): $(command -v go) cannot build this module"
}

build() {
	echo "Building lanebook; the first time takes a few minutes."
	(cd "$source" && GOWORK=off CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o "$temp/lanebook" ./cmd/lanebook) ||
		die "the build failed"
}

# find_conda prints a program that installs from conda-forge. A shell set up for one has only a function of that name.
find_conda() {
	local name
	for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
		if [ -n "$name" ] && have "$name"; then
			echo "$name"
			return
		fi
	done
	return 1
}

# conda_create FOLDER PACKAGE...
conda_create() {
	"$(find_conda)" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# remove_environment removes a folder, and its line in conda's list of environments if it has one.
remove_environment() {
	if [ -d "$1/conda-meta" ] && find_conda >/dev/null; then
		"$(find_conda)" env remove --yes --prefix "$1" >/dev/null 2>&1 || true
	fi
	rm -rf "$1"
}

clean_up() {
	remove_environment "$temp/node"
	rm -rf "$temp"
}

is_pinned_echarts() {
	local sum
	[ -f "$1" ] || return
	if have sha256sum; then sum=$(sha256sum <"$1"); else sum=$(shasum -a 256 <"$1"); fi
	[ "${sum%% *}" = "$echarts_sha256" ]
}

# fetch_echarts leaves the library in $temp/fetched.js, or says why it cannot.
# Under its own name, the binary beside it would take it for part of a release.
fetch_echarts() {
	local path=$PATH
	if ! have npm; then
		if ! find_conda >/dev/null; then
			note "cannot fetch ECharts: that takes npm, micromamba or conda"
			return 1
		fi
		echo "Borrowing npm from conda-forge, to fetch ECharts."
		path=$temp/node/bin:$PATH
		conda_create "$temp/node" nodejs >"$temp/log" 2>&1 || {
			note "cannot fetch ECharts: $(find_conda) could not get npm"
			return 1
		}
	fi
	(cd "$temp" && PATH=$path npm pack --silent --prefer-offline --ignore-scripts --fetch-retries=1 --fetch-retry-mintimeout=1000 \
		--fetch-timeout=60000 "echarts@$echarts_version" &&
		tar -xzOf "echarts-$echarts_version.tgz" package/dist/echarts.min.js >fetched.js) >"$temp/log" 2>&1 || {
		note "cannot fetch ECharts: npm pack echarts@$echarts_version failed"
		return 1
	}
	is_pinned_echarts "$temp/fetched.js" || {
		note "the ECharts that npm fetched has the wrong SHA-256, and is left out"
		return 1
	}
}

# has_lab PROGRAM... says whether a command starts a JupyterLab that works.
has_lab() { "$@" --version >/dev/null 2>&1; }

has_pip() { have python3 && python3 -c 'import venv, ensurepip' >/dev/null 2>&1; }

# find_lab sets the command that starts JupyterLab, and fails if that one has yet to be made.
find_lab() {
	lab=(jupyter lab)
	has_lab "${lab[@]}" && return
	lab=(jupyter-lab)
	has_lab "${lab[@]}" && return
	# By way of python, since the first line of a script cannot name a path with spaces.
	lab=("$private/bin/python" -m jupyterlab)
	has_lab "${lab[@]}"
}

make_lab() {
	echo "Making a private JupyterLab in $private; that takes a minute or two."
	remove_environment "$private"
	if find_conda >/dev/null && conda_create "$private" jupyterlab=4 ipywidgets=8; then
		return
	fi
	remove_environment "$private"
	if has_pip && python3 -m venv "$private" && "$private/bin/python" -m pip install --quiet 'jupyterlab>=4,<5' 'ipywidgets>=8,<9'; then
		return
	fi
	remove_environment "$private"
	die "could not make a JupyterLab: install one, and run this again"
}

prefix='' echarts='' want_lab='' uninstall=''
while [ $# -gt 0 ]; do
	case $1 in
	--prefix=* | --echarts=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
	esac
	case $1 in
	--prefix | --echarts)
		case ${2:-} in '' | --*) die "$1 needs a path" ;; esac
		if [ "$1" = --prefix ]; then prefix=$(absolute "$2"); else echarts=$(absolute "$2"); fi
		shift
		;;
	--lab) want_lab=yes ;;
	--uninstall) uninstall=yes ;;
	-h | --help) usage && exit ;;
	--) shift && break ;;
	*) die "unknown option $1 (see ./install.sh --help)" ;;
	esac
	shift
done
[ $# = 0 ] || [ -n "$want_lab" ] || die "the options after -- are for JupyterLab, and need --lab"
[ -z "$uninstall" ] || [ -z "$want_lab$echarts" ] || die "--uninstall goes with --prefix alone"
[ -z "$echarts" ] || [ -f "$echarts" ] || die "--echarts: there is no file $echarts"

# These are the places that `lanebook install` uses.
if [ -n "$prefix" ]; then
	bin=$prefix/bin data=$prefix/share/jupyter
elif [ "$(uname)" = Darwin ]; then
	bin=$HOME/.local/bin data=${JUPYTER_DATA_DIR:-$HOME/Library/Jupyter}
else
	bin=$HOME/.local/bin data=${JUPYTER_DATA_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/jupyter}
fi
data=$(absolute "$data")
private=$data/lanebook-lab
source=$(clone)
temp=$(mktemp -d "${TMPDIR:-/tmp}/lanebook.XXXXXX")
trap clean_up EXIT

if [ -n "$uninstall" ]; then
	remove_environment "$private"
	if [ -x "$bin/lanebook" ]; then
		"$bin/lanebook" install --uninstall ${prefix:+--prefix "$prefix"}
	elif [ -d "$data/kernels/lanebook" ]; then
		need_go
		build
		"$temp/lanebook" install --uninstall ${prefix:+--prefix "$prefix"}
	else
		echo "Nothing is installed in $data/kernels/lanebook."
	fi
	exit
fi

need_go
lab_found=''
if [ -n "$want_lab" ]; then
	if find_lab; then
		lab_found=yes
	elif ! find_conda >/dev/null && ! has_pip; then
		die "--lab needs JupyterLab: install it, or micromamba, conda or Python 3 with pip and venv, from which this script makes one"
	fi
fi
build
if [ -z "$echarts" ] && ! is_pinned_echarts "$data/kernels/lanebook/echarts.min.js" && fetch_echarts; then
	echarts=$temp/fetched.js
fi
"$temp/lanebook" install ${prefix:+--prefix "$prefix"} ${echarts:+--echarts "$echarts"}
case :$PATH: in
*:"$bin":*) ;;
*) echo "To call lanebook from a shell, add $bin to your PATH. Jupyter does not need that." ;;
esac

if [ -z "$want_lab" ]; then
	[ -z "$prefix" ] || echo "Unless that prefix is Jupyter's own, start Jupyter with JUPYTER_PATH=$(printf %q "$data")"
	exit
fi
[ -n "$lab_found" ] || make_lab
[ "$(id -u)" != 0 ] || set -- --allow-root "$@"
clean_up
echo "Opening the tour. Ctrl-C stops JupyterLab."
cd "$source/notebooks"
export JUPYTER_PATH=$data${JUPYTER_PATH:+:$JUPYTER_PATH}
# Unlike a file name, a default URL also shapes the address that JupyterLab prints for a browser elsewhere.
exec "${lab[@]}" --ServerApp.root_dir="$PWD" --LabApp.default_url=/lab/tree/tour.ipynb "$@"
