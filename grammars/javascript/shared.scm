; The definitions that JavaScript and TypeScript write alike.
(comment) @comment
(decorator) @decorator

[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @type

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @type

(assignment_expression
  left: (member_expression) @_target
  right: (function_expression name: (_) @name body: (_) @body)
  (#eq? @_target "module.exports")) @function
(assignment_expression
  left: (member_expression) @_target
  right: (class name: (_) @name body: (_) @body)
  (#eq? @_target "module.exports")) @type
(assignment_expression
  left: [(identifier) (member_expression) (subscript_expression)] @name
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)]) @function
; One function under two or three names, as in `res.set = res.header = function () {}`.
(assignment_expression
  left: [(identifier) (member_expression) (subscript_expression)] @name
  right: [
    (assignment_expression right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
    (assignment_expression
      right: (assignment_expression right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]))
  ] @wrapped) @function @wrapper
(assignment_expression left: [(identifier) (member_expression)] @name right: (class body: (_) @body)) @type
(pair
  key: [(property_identifier) (string)] @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)]) @function
[(arguments (function_expression name: (_) @name) @function) (return_statement (function_expression name: (_) @name) @function)]
(parenthesized_expression (function_expression name: (_) @name) @function)

; As `Object.defineProperties` takes them.
(pair key: (_) @name value: (object (method_definition name: (_) @_word (#any-of? @_word "get" "set")))) @field
(call_expression
  function: (_) @_word
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_word "^(describe|context|suite|it|test)\\b")) @test
(export_statement "default" @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(export_statement "default" @name value: (class body: (_) @body)) @type
(export_statement "default" @name value: [(object) (call_expression)]) @variable

(export_statement
  (_ (variable_declarator name: [(identifier) @name (object_pattern (shorthand_property_identifier_pattern) @name)]) @variable))
(program
  (_ (variable_declarator name: (identifier) @name value: (_)? @_value) @variable)
  (#not-match? @_value "^require\\("))
(program
  (expression_statement (assignment_expression left: (member_expression) @name) @variable)
  (#match? @name "^(module\\.)?exports\\b"))
