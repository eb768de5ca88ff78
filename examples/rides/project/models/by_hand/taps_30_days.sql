-- A 30-day window. It reads 30 days to write the latest, and leaves the days before as they were.
{{ config(incremental_strategy='insert_overwrite', partition_by='day') }}

with windows as (
    select day, sum(count(*)) over (order by day range interval '29 days' preceding) as taps
    from {{ ref('tap_days') }}
    {% if is_incremental() %}
    where tapped_at >= (select max(day) - 29 from {{ this }})
    {% endif %}
    group by day
)

select * from windows where {{ newer('day', 'day', '>=') }}
