# shellcheck shell=bash disable=SC2034
# What the scripts share. Each one sources this file.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# What Debian does not install is kept here, from one run to the next.
toolchains=${XDG_CACHE_HOME:-$HOME/.cache}/gpulua-toolchains

build_packages=(
  gcc g++ cmake ninja-build pkg-config
  lua5.4 liblua5.4-dev lua-argparse lua-dkjson lua-filesystem lua-penlight
  libedit-dev libelf-dev libhiredis-dev libleveldb-dev libsnappy-dev libsodium-dev libxxhash-dev
  libjansson-dev libzip-dev ocl-icd-opencl-dev pocl-opencl-icd
)
test_packages=(
  hipcc lua-busted libamdhip64-dev libamd-comgr-dev libmpfr-dev oclgrind liboclgrind-dev llvm-14-dev
  openmpi-bin procps python3-numpy python3-pyopencl redis-server libclblast1
  python-pyopencl-doc python3-mako python3-pytest ccache make
)
lint_packages=(clang-format clang-tidy git lua-check shellcheck)

say() {
  echo "== $*" >&2
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "There is no sudo here. Run this as root, then start again: $*"
    return 1
  fi
}

# One unreachable third-party source must not stop an install from Debian's own.
update_package_lists() {
  as_root apt-get update -qq >&2 || say "Going on with the package lists that there are."
}

# Installs those of the Debian packages that are missing, and needs no privileges if none is.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian, so install the equivalents of these yourself: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "${missing[@]}" </dev/null >/dev/null
}

# unpack_package NAME DIRECTORY: a Debian package's files, without installing it.
unpack_package() (
  mkdir -p "$2" && cd "$2" || exit
  apt-cache show "$1" >/dev/null 2>&1 || update_package_lists
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1" >&2 &&
    dpkg-deb --extract "$1"_*.deb . && rm "$1"_*.deb
)

# configure DIRECTORY [CMAKE OPTION...]. A directory that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/$1" --log-level=WARNING "${@:2}" >/dev/null
}

# build DIRECTORY [TARGET...]
build() {
  say "Building in $1/"
  local log=$root/$1/build.log
  cmake --build "$root/$1" --parallel "$(nproc)" ${2:+--target} "${@:2}" >"$log" 2>&1 || {
    cat "$log" >&2
    return 1
  }
}

# Adds up a file's lines of "N passed, N failed, N skipped". Fails if any failed or none passed.
sum_counts() {
  awk '{ passed += $1; failed += $3; skipped += $5 }
    END {
      printf "%d passed, %d failed%s\n", passed, failed, (skipped ? ", " skipped " skipped" : "")
      exit (failed > 0 || passed == 0)
    }' "$1"
}
