(call_expression
  function: [
    (template_function name: (_) @call)
    (field_expression field: (template_method name: (_) @call))
    (qualified_identifier) @call
  ])
(new_expression type: [(type_identifier) (qualified_identifier) (template_type)] @call)
(declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @call
  declarator: (init_declarator value: [(argument_list) (initializer_list)]))
