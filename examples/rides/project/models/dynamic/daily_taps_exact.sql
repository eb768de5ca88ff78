select day, count(*) as taps from {{ ref('tap_days') }} group by day
