select driver_id, city, changed_at from {{ source('app', 'drivers') }}
