-- Semi-unique verbs. It stores a tap twice if the second copy comes after the days that it compares.
{{ config(
    unique_key='tap_id',
    incremental_predicates=["DBT_INTERNAL_DEST.received_at >= current_date - " ~ var('dedup_days')],
) }}

select tap_id, received_at
from {{ source('app', 'taps') }}
where {{ newer('received_at', 'received_at', '>=') }}
qualify row_number() over (partition by tap_id order by received_at desc) = 1
