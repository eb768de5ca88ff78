var_groups:
  - name: purchases
    entity_key: user
    vars:
      - entity_var:
          name: first_order_at
          select: min(placed_at)
          from: models/paid_orders
      - entity_var:
          name: spent
          select: sum({{paid_orders.total}})
          merge: sum({{rowset.spent}})  # Accepted, and not needed.
          from: models/paid_orders
          default_value: 0

  - name: visits
    entity_key: user
    vars:
      - entity_var:
          name: last_device
          select: last_value(device)
          from: inputs/visits
          window:
            order_by: [seen_at]

      - input_var:
          name: latest_city
          select: last_value(city)
          from: inputs/visits
          where: city is not null
          window:
            partition_by: [shopper]
            order_by: [seen_at]
      - entity_var:
          name: last_known_city
          select: max({{visits.Var("latest_city")}})
          from: inputs/visits

      - entity_var:
          name: last_seen_at
          select: max(seen_at)
          from: inputs/visits
          is_feature: false
      - entity_var:
          name: days_since_last_seen
          select: datediff(day, {{user.last_seen_at}}, {{end_time_sql}})

      - entity_var:
          name: active_days_in_week
          select: count(*)
          from: models/visit_days
          where: day >= dateadd(day, -7, {{end_time_sql}})
          default_value: 0
