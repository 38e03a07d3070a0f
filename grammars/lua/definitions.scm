(comment) @comment

(function_declaration name: (_) @name parameters: (_) @head) @function
(assignment_statement
  (variable_list . name: (_) @name)
  (expression_list . value: (function_definition parameters: (_) @head))) @function
(field name: [(identifier) (string)] @name value: (function_definition parameters: (_) @head)) @function

(chunk
  [
    (assignment_statement (variable_list name: (_) @name) (expression_list) @_value) @variable
    (variable_declaration (assignment_statement (variable_list name: (_) @name) (expression_list) @_value) @variable)
  ]
  (#not-match? @_value "^require\\b"))
