(method_invocation name: (_) @call)
(object_creation_expression type: (_) @call)
(method_reference "::" (identifier) @call)
