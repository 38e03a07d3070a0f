(call_expression function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(generic_function function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(macro_invocation macro: [(identifier) @call (scoped_identifier name: (_) @call)])
; A macro's arguments are bare tokens.
(token_tree (identifier) @call . (token_tree . "("))
