select tap_id, received_at
from {{ source('app', 'taps') }}
qualify row_number() over (partition by tap_id order by received_at desc) = 1
