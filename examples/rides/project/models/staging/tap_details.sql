select taps.*, screens.area
from {{ ref('tap_days') }} as taps
left join {{ ref('screens') }} as screens using (screen)
