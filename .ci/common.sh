# What the scripts beside this one share. Sets $source, and $work: a folder removed at exit.
set -euo pipefail
source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export CMAKE_GENERATOR=Ninja CTEST_OUTPUT_ON_FAILURE=1 CTEST_NO_TESTS_ACTION=error
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Installs those of the Debian packages that are missing.
need() {
  local missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# build_and_test SOURCE BUILD [CMake options]. A warning is an error.
build_and_test() {
  cmake -S "$1" -B "$2" --log-level=WARNING -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${@:3}"
  cmake --build "$2" -- --quiet -k 0
  ctest --test-dir "$2"
}

# consume BUILD [CMake options]: installs it, deletes it, moves the prefix, and runs a copy of the
# examples against what is left.
consume() {
  cmake --install "$1" --prefix "$1-installed" >/dev/null
  rm -r "$1"
  mv "$1-installed" "$1-moved"
  if grep -rF -e "$source/" -e "$work/" --include='*.cmake' "$1-moved"; then
    echo "The installed package holds an absolute path." >&2
    return 1
  fi
  cp -r "$source/cpp/examples" "$1-examples"
  build_and_test "$1-examples" "$1-examples/build" -DCMAKE_PREFIX_PATH="$1-moved" "${@:2}"
}
