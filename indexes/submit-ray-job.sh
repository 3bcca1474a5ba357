#!/bin/sh
# Build or update an index as a job on a Ray cluster.
# Usage: RAY_API_SERVER_ADDRESS=http://HEAD:8265 submit-ray-job.sh FOLDER OUT [FLAG...]
#
# Every node needs tts-rag[ray], the encoder (cached, or the hub within reach) and FOLDER at the
# same absolute path. OUT is written on the head node. Submitting needs ray[default].
set -eu
folder=${1:?Give the folder to index.}
out=${2:?Give the folder for the index.}
shift 2

# The job's working folder is uploaded, so it holds only the settings.
upload=$(mktemp -d)
trap 'rm -r "$upload"' EXIT
cp "$(dirname "$0")/settings.toml" "$upload"

ray job submit --working-dir "$upload" -- \
    tts-rag index "$folder" --out "$out" --settings settings.toml --ray-address auto --json "$@"
