-- Overlapping windows. It counts the last day again, and misses a tap that is later than that.
{{ config(incremental_strategy='delete+insert', unique_key='day', cluster_by=['day']) }}

select day, count(*) as taps
from {{ ref('tap_days') }}
where {{ newer('tapped_at', 'day', '>=') }}
group by day
