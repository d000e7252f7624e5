# Partition and account are the user's: docs/clusters.md.
executor: slurm
jobs: 100
# Every job is single-threaded, so the members of a group run one after another.
cores: 1
# Memory and time double with each retry.
retries: 2
latency-wait: 60
group-components:
  prepare: 8
  small: 12
  summaries: 8
