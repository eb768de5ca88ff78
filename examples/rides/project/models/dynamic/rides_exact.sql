select ride_id, min_by(fare, loaded_at) as fare, nvl(max_by(tip, loaded_at), 0) as tip, max(loaded_at) as loaded_at
from {{ source('app', 'fares') }}
group by ride_id
