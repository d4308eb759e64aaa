# Set-up shared by bench/run, tests/run and .ci/run. Source it from bash.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's names.
library_packages=(g++ meson ninja-build pkgconf libconcurrentqueue-dev libhwy-dev)
test_packages=(doctest-dev relacy-dev cmake git libtbb-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
bench_packages=(libbenchmark-dev libtbb-dev libasio-dev nettle-dev)
clang_packages=(clang-19 libclang-rt-19-dev)

fail() {
  echo "$0: $*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
print_usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# need PACKAGE...: installs those that are missing.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Make sure that your system's equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in $(printf '%s\n' "$@" | sort -u); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "could not install them; as root, run: apt-get install ${missing[*]}"
}

# Puts promtool on the PATH. Its package is unpacked, not installed, as that would start a server.
need_promtool() {
  local dir=$root/build-promtool
  PATH+=:$dir/usr/bin
  command -v promtool >/dev/null && return
  command -v apt-get >/dev/null || { echo "There is no promtool here, so its test is skipped." >&2 && return; }
  mkdir -p "$dir"
  (cd "$dir" && apt-get download -qq prometheus && dpkg-deb --fsys-tarfile prometheus_*.deb | tar x ./usr/bin/promtool) >&2 ||
    fail "could not fetch promtool; as root, run: apt-get update"
  rm "$dir"/prometheus_*.deb
}

# configure DIR MESON_OPTION...: sets DIR up, afresh if the options or $CXX differ from last time.
configure() {
  local dir=$1 wanted="${CXX:-} ${*:2}" log
  [[ -f $dir/configured-with && $(<"$dir/configured-with") == "$wanted" ]] && return
  rm -rf "$dir"
  log=$(meson setup "$dir" "$root" "${@:2}" 2>&1) || fail "Meson could not set up the build:"$'\n'"$log"
  echo "$wanted" >"$dir/configured-with"
}

# build DIR [TARGET...]
build() { ninja -C "$1" -k 0 -j "$(nproc)" "${@:2}" >&2; }
