{# A condition that keeps what is newer than the table's latest row, in an incremental run. #}
{% macro newer(column, than, operator='>') -%}
  {%- if is_incremental() -%}
    {{ column }} {{ operator }} (select max({{ than }}) from {{ this }})
  {%- else -%}
    true
  {%- endif -%}
{%- endmacro %}
