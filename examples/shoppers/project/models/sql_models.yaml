models:
  - name: paid_orders
    model_type: sql_template
    model_spec:
      materialization:
        output_type: ephemeral
      single_sql: |
        {% with orders = this.DeRef("inputs/orders") %}
          select buyer, total, placed_at from {{ orders }} where not refunded
        {% endwith %}
      ids:
        - {select: buyer, type: user_id, entity: user}

  # This is written to add new rows to its own last result. The else branch alone would do.
  - name: visit_days
    model_type: sql_template
    model_spec:
      materialization:
        output_type: table
      single_sql: |
        {% set previous = this.DeRef(pre_existing=true, dependency="optional", checkpoint_name="baseline") %}
        {% set arrived = this.DeRef("inputs/visits/incr_delta_tbl", baseline_name="baseline", prereqs=[previous]) %}
        {% set everything = this.DeRef("inputs/visits", prereqs=[arrived.Except()]) %}
        select distinct shopper, day from (
          {% if previous.IsEnabled() %}
            select shopper, day from {{ previous }}
            union all
            select shopper, seen_at::date from {{ arrived }}
          {% else %}
            select shopper, seen_at::date as day from {{ everything }}
          {% endif %}
        )
        where day > dateadd(day, -60, {{ end_time_sql }})
      ids:
        - {select: shopper, type: user_id, entity: user}
