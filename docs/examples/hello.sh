#!/bin/sh
#SBATCH --job-name=hello
#SBATCH --nodes=3

srun sh -c 'echo "task $SLURM_PROCID of job $SLURM_JOB_ID runs on $SLURMD_NODENAME"'
