# What the scripts share. Sourcing this file moves to the root of the checkout.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian 12 and Ubuntu 24.04 use the same names.
build_packages=(
  g++ cmake ninja-build protobuf-compiler libprotobuf-dev libprotozero-dev libspdlog-dev
  libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev opencl-headers ocl-icd-opencl-dev
  libuv1-dev rapidjson-dev libboost-dev libutfcpp-dev libgtest-dev librapidcheck-dev python3
)
driver_packages=(pocl-opencl-icd mesa-opencl-icd)
test_packages=(
  oclgrind libze-dev clpeak chromium openmpi-bin binutils groff-base time
  python3-pytest python3-pyopencl python3-pandas python3-ipykernel python3-protobuf python3-xxhash
)
lint_packages=(git clang clang-format clang-tidy shellcheck jq python3-venv)
ci_packages=(ccache libclang-rt-dev dpkg-dev file)

# The distribution's Python, which sees the python3-* packages whatever is first on PATH.
python=/usr/bin/python3

# For what is installed from PyPI and conda-forge.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/clwitness

# Only a build directory's first configuration reads this, so one made by hand keeps its generator.
export CMAKE_GENERATOR=Ninja
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

# in_turn DIRECTORY COMMAND...: for what CI's stages, which run side by side, must not do at once.
in_turn() {
  mkdir -p "$1"
  (
    flock 9
    "${@:2}"
  ) 9>"$1/.lock"
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs those of the named packages that are missing, saying so first.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "No apt-get here. Assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    # Ubuntu's Chromium is a snap, which cannot read the tests' files. The browser tests skip.
    if [[ $package == chromium ]] && grep -qx ID=ubuntu /etc/os-release; then continue; fi
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "not root and no sudo: install those packages, then run this again"
    as_root=(sudo)
  fi
  # One unreachable third-party source fails the update, though the packages may be had.
  in_turn "$cache" "${as_root[@]}" apt-get update -qq ||
    echo "apt-get update failed; trying with the lists at hand"
  in_turn "$cache" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

make_once() {
  local directory=$1
  shift
  [[ $(cat "$directory.done" 2>/dev/null) != "$*" ]] || return 0
  say "Preparing $directory"
  rm -rf "$directory" "$directory.done"
  "$@"
  echo "$*" >"$directory.done"
}

# once DIRECTORY COMMAND...: runs the command, unless it has already made the directory.
once() { in_turn "$(dirname "$1")" make_once "$@"; }

# make_venv DIRECTORY PACKAGE...
make_venv() {
  $python -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile "${@:2}"
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  say "Building ${*:-everything} (preset $preset)"
  cmake --preset "$preset" --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" --target "${@:-all}"
}

# Says how many of the cases in a directory of pytest's results were skipped, and why.
tally() {
  local results
  mapfile -t results < <(compgen -G "$1/*.xml")
  ((${#results[@]} == 0)) || $python -B tests/e2e/tally.py "${results[@]}"
}
