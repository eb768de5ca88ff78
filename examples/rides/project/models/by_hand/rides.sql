-- A merge of tips into rides. It misses a row whose load began before the last one that it saw.
{{ config(unique_key='ride_id', merge_exclude_columns=['fare'], on_schema_change='append_new_columns') }}

select ride_id, min_by(fare, loaded_at) as fare, nvl(max_by(tip, loaded_at), 0) as tip, max(loaded_at) as loaded_at
from {{ source('app', 'fares') }}
where {{ newer('loaded_at', 'loaded_at') }}
group by ride_id
