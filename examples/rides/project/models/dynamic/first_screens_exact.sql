select rider, min_by(screen, tapped_at) as screen, min(received_at) as first_heard_at
from {{ source('app', 'taps') }}
group by rider
