(invocation_expression
  function: [
    [(identifier) (generic_name)] @call
    (member_access_expression name: (_) @call)
    (conditional_access_expression (member_binding_expression name: (_) @call))
  ])
(object_creation_expression type: (_) @call)
