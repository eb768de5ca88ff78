-- A first value. It keeps the first that it saw, though an earlier one may come later.
{{ config(unique_key='rider', merge_update_columns=['rider']) }}

select rider, min_by(screen, tapped_at) as screen, min(received_at) as first_heard_at
from {{ source('app', 'taps') }}
where {{ newer('received_at', 'first_heard_at', '>=') }}
group by rider
