select tap_id, tapped_at from {{ source('app', 'taps') }}
