(call_expression . [(identifier) @call (navigation_expression (identifier) @call .)])
(constructor_invocation (user_type) @call)
(infix_expression . (_) . (identifier) @call . (_))
(callable_reference (identifier) @call .)
