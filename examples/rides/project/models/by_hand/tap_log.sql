-- Append only. It misses a tap that arrives after a newer one.
select tap_id, tapped_at
from {{ source('app', 'taps') }}
where {{ newer('tapped_at', 'tapped_at') }}
