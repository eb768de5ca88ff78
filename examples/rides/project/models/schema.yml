version: 2

sources:
  - name: app
    tables:
      - name: taps
        description: What riders do in the app. A phone that was offline sends its taps late, and sometimes twice.
        config:
          event_time: tapped_at
        columns:
          - name: screen
            data_tests:
              - relationships: {to: ref('screens'), field: screen}
      - name: drivers
        description: One row a driver, changed in place.
      - name: fares
        description: A row when a ride ends, and another when its tip changes.

models:
  - name: tap_details
    config:
      event_time: tapped_at
    columns:
      - name: area
        data_tests:
          - accepted_values: {values: [booking, account]}
  - name: rides
    columns:
      - name: ride_id
        data_tests: [unique, not_null]
