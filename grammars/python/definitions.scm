(comment) @comment
(decorator) @decorator

(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @type
(type_alias_statement . (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: (identifier) @name right: (lambda body: (_) @body)) @function

(class_definition body: (block (expression_statement (assignment left: (identifier) @name) @field)))
(module (expression_statement (assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @variable))
; Under `if` and `try`, only what is written as a constant.
((assignment left: (identifier) @name) @variable (#match? @name "^[A-Z][A-Z0-9_]+$"))
