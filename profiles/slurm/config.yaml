# Needs the `slurm` extra. Rules declare their own threads, memory and time.
# Add your site's account and partition with: --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
retries: 1
latency-wait: 60
