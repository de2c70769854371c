# What `scripts/cross --test` runs each target's build on. tests/systems finds it in the cache.
# shellcheck shell=bash disable=SC2154

# unpack_windows_wheels DIRECTORY [PIP_ARGUMENT...]
unpack_windows_wheels() {
  local directory=$1 wheel
  shift
  "$cache/tools/bin/pip" download --quiet -d wheels --platform win_amd64 --only-binary=:all: "$@"
  for wheel in wheels/*.whl; do unzip -qo "$wheel" -d "$directory"; done
  rm -r wheels
}

# The wheel of Intel's runtime also holds a Khronos loader.
unpack_intel_runtime() {
  unpack_windows_wheels all --no-deps "$@"
  find all -path '*/Library/bin/*' -type f -exec mv -t . {} +
  rm -r all
}

unpack_windows_python() {
  micromamba create --quiet --yes --prefix "$PWD/python" --platform win-64 --channel conda-forge \
    "python=$1"
  unpack_windows_wheels python/Lib/site-packages --python-version "$@"
}

install_system_windows() {
  install_packages wine wine64 unzip python3-pytest
  prepare windows-runtime unpack_intel_runtime intel-{opencl-rt,cmplr-lib-rt}==2026.2.0 tbb
  if command -v micromamba >/dev/null; then
    prepare windows-python unpack_windows_python 3.12 pyopencl==2026.1.5 'numpy<2'
  fi
}

unpack_arm_packages() {
  local package
  private_apt update
  private_apt install --download-only --yes --no-install-recommends "$@" >/dev/null
  for package in "$cache"/apt/cache/archives/*.deb; do dpkg --extract "$package" .; done
  private_apt clean
}

install_system_aarch64() {
  install_packages qemu-user python3-pytest
  prepare aarch64-root unpack_arm_packages pocl-opencl-icd ocl-icd-opencl-dev
}

install_system_macos() { install_packages python3-pytest; }

install_system_manylinux() { install_packages pocl-opencl-icd python3-pytest; }
