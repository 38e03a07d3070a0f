(call_expression function: [(identifier) @call (field_expression field: (_) @call)])
(generic_function function: [(identifier) @call (field_expression field: (_) @call)])
(instance_expression [(type_identifier) (stable_type_identifier) (generic_type)] @call)
(infix_expression operator: (identifier) @call)
