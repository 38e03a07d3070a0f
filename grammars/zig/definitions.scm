(comment) @comment

(function_declaration name: (_) @name body: (_)) @function
(function_declaration name: (_) @name) @declaration
(test_declaration [(string) (identifier)] @name (block) @body) @test
(variable_declaration
  .
  (identifier) @name
  [(struct_declaration) (enum_declaration) (union_declaration) (opaque_declaration) (error_set_declaration)]) @type
((variable_declaration . (identifier) @name) @variable (#not-match? @variable "^(const|var) \\w+ = @import\\("))
(container_field name: (_) @name) @field
(error_set_declaration (identifier) @name @field)
