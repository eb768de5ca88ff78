-- A rollup. It counts a rider once for each run that sees them.
{{ config(unique_key='day') }}

with arrived as (
    select day, count(distinct rider) as riders, max(received_at) as received_at
    from {{ ref('tap_days') }}
    where {{ newer('received_at', 'received_at') }}
    group by day
)

{% if is_incremental() %}
select day, arrived.riders + coalesce(stored.riders, 0) as riders, arrived.received_at
from arrived left join {{ this }} as stored using (day)
{% else %}
select * from arrived
{% endif %}
