# What scripts/cross downloads and builds once, and keeps in the user's cache.
# shellcheck shell=bash disable=SC2154

cache=$cache/cross
root=$PWD

inside() {
  mkdir -p "$1"
  cd "$1" || exit
  "${@:2}"
}

# prepare NAME COMMAND...: runs the command in a fresh $cache/NAME, unless that has succeeded before.
prepare() { once "$cache/$1" inside "$cache/$1" "${@:2}"; }

# apt-get for sources and for arm64, with lists of its own, so that the system's stay as they are.
private_apt() {
  local mirror apt=$cache/apt
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
  [[ -n $mirror ]] || die "apt has no list for Debian 12 (bookworm); run apt-get update"
  mkdir -p "$apt"/{lists,cache/archives}/partial
  printf "%s [arch=arm64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main\n" \
    deb deb-src >"$apt/sources.list"
  apt-get -qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o "Dir::State::Lists=$apt/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$apt/cache" \
    -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "APT::Sandbox::User=$(id -un)" "$@"
}

download_sources() {
  private_apt update
  private_apt source "$@" >/dev/null
}

install_python_tools() {
  prepare tools make_venv . auditwheel==6.8.2 patchelf wheel
  PATH=$PATH:$cache/tools/bin
}

install_zig() {
  install_packages llvm
  prepare zig make_venv . ziglang==0.17.1
  PATH=$(echo "$cache"/zig/lib/*/site-packages/ziglang):$PATH:$(llvm-config --bindir)
  export ZIG_GLOBAL_CACHE_DIR=$cache/zig/cache ZIG_LOCAL_CACHE_DIR=$cache/zig/cache
}

# A cross compiler must not see /usr/include, which also holds this machine's C library.
link_headers() {
  local name
  mkdir -p "$1"/usr/{include,share/cmake}
  for name in CL CLI boost fmt google nlohmann protozero rapidjson spdlog utf8cpp uv uv.h xxhash.h; do
    [[ -e $1/usr/include/$name ]] || ln -s "/usr/include/$name" "$1/usr/include"
  done
  cp -ru /usr/share/cmake/{CLI11,OpenCLHeaders,nlohmann_json} "$1/usr/share/cmake"
}

# build_library TOOLCHAIN SOURCE TARGET [OPTION...]: builds in SOURCE's name, and keeps the archive.
build_library() {
  local toolchain=$root/cmake/toolchains/$1.cmake name=$2 target=$3
  shift 3
  cmake -S "$cache/sources/$name"-*/ -B "$name" --toolchain "$toolchain" --no-warn-unused-cli -Wno-dev \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="$flags -w" \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON "$@" >/dev/null
  cmake --build "$name" --target "$target"
  install -D -m 644 -t usr/lib "$name"/*.a
}

# build_libraries TOOLCHAIN FLAGS
build_libraries() {
  local flags=$2
  build_library "$1" fmtlib fmt -DFMT_{TEST,DOC}=OFF -DCMAKE_INSTALL_{PREFIX="$PWD/usr",LIBDIR=lib}
  cmake --install fmtlib >/dev/null
  build_library "$1" libuv1 uv_a -DBUILD_TESTING=OFF
  build_library "$1" protobuf libprotobuf-lite \
    -Dprotobuf_{BUILD_TESTS,BUILD_PROTOC_BINARIES,WITH_ZLIB}=OFF
}

# Zig has no frameworks. Apple's is OpenCL 1.2, so a stub with those names serves the linker.
write_framework_stub() {
  local names
  names=$(echo '#include <CL/cl_gl.h>' |
    cpp -DCL_TARGET_OPENCL_VERSION=120 -DCL_USE_DEPRECATED_OPENCL_1_0_APIS - |
    grep -oP '^ *\Kcl[A-Z]\w+(?<!KHR)(?<!INTEL) *(?=\()' | sort -u)
  mkdir OpenCL.framework
  cat >OpenCL.framework/OpenCL.tbd <<STUB
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ $(xargs printf '_%s\n' <<<"$names" | paste -sd,) ]
...
STUB
}

# Fills $cache/TOOLCHAIN with the project's dependencies, in the versions that Debian has.
prepare_prefix() {
  prepare sources download_sources fmtlib libuv1 protobuf
  prepare "$1" build_libraries "$1" "$flags"
  link_headers "$cache/$1"
}
