# Each model in by_hand/ is one of the usual incremental patterns. The model in
# dynamic/ with the same name and _exact is the plain query that replaces it.
name: rides

vars:
  dedup_days: 3

models:
  rides:
    by_hand:
      +materialized: incremental
    dynamic:
      +materialized: dynamic_table
