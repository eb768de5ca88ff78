inputs:
  - name: visits
    table: WAREHOUSE.SHOP.VISITS
    occurred_at_col: seen_at
    contract:
      is_append_only: true
      is_event_stream: true
    ids:
      - {select: shopper, type: user_id, entity: user}

  # Refunds change these rows in place, which needs no special care.
  - name: orders
    table: WAREHOUSE.SHOP.ORDERS
    occurred_at_col: placed_at
    ids:
      - {select: buyer, type: user_id, entity: user}
