(call_expression
  function: [
    (identifier) @call
    (selector_expression field: (_) @call)
    (index_expression operand: [(identifier) @call (selector_expression field: (_) @call)])
  ])
; The grammar cannot tell `f[T](x)` from a conversion.
(type_conversion_expression type: (generic_type type: [(type_identifier) @call (qualified_type name: (_) @call)]))
