#!/bin/sh
# Build or update an index on this machine. Further arguments go to `tts-rag index`.
# Usage: build-local.sh [FOLDER [OUT [FLAG...]]]
set -eu
here=$(dirname "$0")
folder=${1:-$here/sample}
out=${2:-$here/built/sample}
shift $(($# < 2 ? $# : 2))
exec tts-rag index "$folder" --out "$out" --settings "$here/settings.toml" "$@"
