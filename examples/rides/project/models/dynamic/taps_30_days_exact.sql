select day, sum(count(*)) over (order by day range interval '29 days' preceding) as taps
from {{ ref('tap_days') }}
group by day
