-- Sessions by microbatch. It splits one that spans midnight, and misses a tap older than the lookback.
{{ config(incremental_strategy='microbatch', event_time='started_at', batch_size='day', lookback=1, begin='2024-03-01') }}

select session_id, min(tapped_at) as started_at, count(distinct tap_id) as taps, count(distinct area) as areas
from {{ ref('tap_details') }}
group by session_id
