select day, count(distinct rider) as riders, max(received_at) as received_at
from {{ ref('tap_days') }}
group by day
