[(line_comment) (block_comment)] @comment
(modifiers (annotation) @decorator)

(function_declaration name: (_) @name (function_body) @body) @function
(function_declaration name: (_) @name) @declaration
(secondary_constructor "constructor" @name (function_value_parameters) @head) @function
[
  (class_declaration name: (_) @name [(class_body) (enum_class_body)]? @body)
  (object_declaration name: (_) @name (class_body)? @body)
  (companion_object name: (_) @name (class_body)? @body)
  (type_alias type: (_) @name)
] @type
(companion_object "companion" @name !name (class_body)? @body) @module
(property_declaration (variable_declaration . (identifier) @name)) @variable
(enum_entry (identifier) @name (class_body)? @body) @field
