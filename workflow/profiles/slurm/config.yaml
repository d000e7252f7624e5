# Partition and account are the user's: docs/clusters.md.
executor: slurm
jobs: 100
# Every job is single-threaded, so the members of a group run one after another.
cores: 1
scheduler: greedy
# Memory and time double with each retry.
retries: 2
latency-wait: 60
group-components:
  prepare: 8
  small: 12
  summaries: 8
# sacct needs an accounting database, and hangs the plugin where there is none.
slurm-status-command: squeue
