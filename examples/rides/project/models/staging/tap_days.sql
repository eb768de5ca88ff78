{{ config(materialized='ephemeral', event_time='tapped_at') }}

select *, tapped_at::date as day
from {{ source('app', 'taps') }}
