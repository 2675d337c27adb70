# shellcheck shell=bash
# What the scripts share. Everything here prints to standard error, and nothing when there is nothing to do.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/opsmith
environment=$cache/env

die() {
  echo "opsmith: $*" >&2
  exit 2
}

# locked FOLDER COMMAND...: runs COMMAND while no other script works in FOLDER.
locked() {
  mkdir -p "$1" || die "cannot make $1"
  (
    flock --nonblock 9 || { echo "opsmith: waiting for another run to finish with $1" && flock 9; }
    "${@:2}" 9>&-
  ) 9>"$1/.lock" </dev/null >&2
}

conda_tool() {
  local tool
  for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    type -P "$tool" && return
  done
  die "the compiler and libraries come from conda-forge, but none of micromamba, mamba and conda is on PATH." \
    "Install one (micromamba is a single file and needs no root) and run this again."
}

install_environment() {
  local stamp=$1 tool action=update
  [[ ! -e $stamp ]] || return 0
  tool=$(conda_tool) || exit
  if ! compgen -G "$environment/.opsmith-*" >/dev/null; then
    # With no stamp at all, whatever is there was left by an interrupted set-up.
    rm -rf "$environment"
    action=create
  fi
  echo "opsmith: installing the compiler and libraries into $environment, which takes a few minutes"
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$tool" env "$action" --quiet --prefix "$environment" --file "$root/environment.yml" ||
    die "$tool could not $action the environment; run this again to retry"
  touch "$stamp"
}

# Puts the toolchain on PATH. The environment keeps a stamp for each environment.yml that it has satisfied.
set_up() {
  local stamp
  stamp=$environment/.opsmith-$(sha256sum <"$root/environment.yml" | cut -c1-16)
  [[ -e $stamp ]] || locked "$cache" install_environment "$stamp" || exit
  export PATH=$environment/bin:$PATH CMAKE_PREFIX_PATH=$environment
  # So that clones share compiled objects.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

configure_and_build() {
  cd "$root" || exit
  if [[ ! -e build/build.ninja ]] || ! grep -qxF "CMAKE_COMMAND:INTERNAL=$environment/bin/cmake" build/CMakeCache.txt; then
    cmake --preset default --fresh --log-level=WARNING || return
  fi
  cmake --build build --target "$1" | sed --unbuffered '/Re-checking globbed directories/d; /^ninja: no work to do/d'
  return "${PIPESTATUS[0]}"
}

# build TARGET. CMAKE_BUILD_PARALLEL_LEVEL limits the jobs.
build() {
  set_up
  locked "$root/build" configure_and_build "$1" || die "the build failed"
}

# A worker must die of its own signal, and a report must not pass for the status of a finding. Protobuf's
# headers poison memory that its library, built without ASan, hands out again.
set_sanitizer_options() {
  local shared=handle_segv=0:handle_sigfpe=0:handle_sigbus=0:allocator_may_return_null=1:exitcode=99
  export ASAN_OPTIONS=$shared:allow_user_poisoning=0 UBSAN_OPTIONS=$shared:print_stacktrace=1
  export TSAN_OPTIONS=$shared:halt_on_error=1:suppressions=$root/tests/tsan.supp
}
