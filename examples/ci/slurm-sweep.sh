#!/usr/bin/env bash
# One sweep as a Slurm job array. From a folder that every machine shares:
#
#   job=$(sbatch --parsable --array=1-8 slurm-sweep.sh SCENARIO --seeds 1..100000)
#   sbatch --dependency=afterany:$job --wrap "rpcsim merge rpcsim.db sweep-$job/*.db"
#
# The arguments go to `rpcsim run`. The array must be a plain range. RPCSIM names the program.
#SBATCH --job-name=rpcsim-sweep
#SBATCH --cpus-per-task=2
#SBATCH --time=60
#SBATCH --output=sweep-%A-%a.log
set -euo pipefail

shards=${SLURM_ARRAY_TASK_COUNT:?submit this with sbatch --array=1-N}
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != shards)); then
    echo "the array must be a plain range, such as --array=1-8" >&2
    exit 2
fi

# Each shard has its own file, because SQLite cannot share one across machines. At the time limit
# Slurm sends SIGTERM, and rpcsim keeps the runs that had finished.
folder=sweep-$SLURM_ARRAY_JOB_ID
mkdir -p "$folder"
exec "${RPCSIM:-rpcsim}" run --shard "$shard/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --db "$folder/$shard.db" --junit "$folder/$shard.xml" "$@"
