#!/bin/sh
# install.sh once|afresh FOLDER PYTHON_VERSION REQUIREMENT...: makes FOLDER an environment with these packages.
set -eu
when=$1 folder=$2 version=$3
shift 3
exec >&2

mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9
# The note is written last, so an environment without it is one whose installation was cut short.
note="python $version $*"
if [ "$when" = once ] && [ "$(cat "$folder/opsmith-packages" 2>/dev/null)" = "$note" ]; then exit; fi
rm -rf "$folder"

if conda=$(command -v micromamba || command -v mamba || command -v conda); then
  "$conda" create --quiet --yes --override-channels --channel conda-forge --prefix "$folder" "python=$version" uv
  "$folder/bin/uv" pip install --python "$folder/bin/python" "$@"
elif command -v "python$version" >/dev/null; then
  "python$version" -m venv "$folder"
  "$folder/bin/python" -m pip install "$@"
else
  echo "opsmith: this needs micromamba, mamba, conda or python$version on the path"
  exit 1
fi
echo "$note" >"$folder/opsmith-packages"
