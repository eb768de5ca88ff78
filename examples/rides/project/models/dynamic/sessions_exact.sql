select session_id, min(tapped_at) as started_at, count(distinct tap_id) as taps, count(distinct area) as areas
from {{ ref('tap_details') }}
group by session_id
