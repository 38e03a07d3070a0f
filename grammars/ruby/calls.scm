(call method: [(identifier) (constant)] @call)
(call receiver: [(constant) (scope_resolution)] @call method: (identifier) @_word (#eq? @_word "new"))

; A name on its own is a call unless it is a variable.
(identifier) @bare
[
  (assignment left: (identifier) @local)
  (operator_assignment left: (identifier) @local)
  (left_assignment_list (identifier) @local)
  (rest_assignment (identifier) @local)
  (exception_variable (identifier) @local)
  (for pattern: (identifier) @local)
  (destructured_parameter (identifier) @local)
  (method_parameters [(identifier) @local (_ name: (identifier) @local)])
  (block_parameters [(identifier) @local (_ name: (identifier) @local)])
  (lambda_parameters [(identifier) @local (_ name: (identifier) @local)])
]
