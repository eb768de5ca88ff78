-- A stateful noun. It keeps a driver who was deleted.
{{ config(unique_key='driver_id') }}

select driver_id, city, changed_at
from {{ source('app', 'drivers') }}
where {{ newer('changed_at', 'changed_at', '>=') }}
