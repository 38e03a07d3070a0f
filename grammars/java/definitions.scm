[(line_comment) (block_comment)] @comment
(modifiers [(annotation) (marker_annotation)] @decorator)

[
  (method_declaration name: (_) @name body: (_))
  (constructor_declaration name: (_) @name)
  (compact_constructor_declaration name: (_) @name)
] @function
[(method_declaration name: (_) @name) (annotation_type_element_declaration name: (_) @name)] @declaration
[
  (class_declaration name: (_) @name)
  (interface_declaration name: (_) @name)
  (enum_declaration name: (_) @name)
  (record_declaration name: (_) @name)
  (annotation_type_declaration name: (_) @name)
] @type
(module_declaration name: (_) @name) @module
[
  (field_declaration declarator: (variable_declarator name: (_) @name))
  (constant_declaration declarator: (variable_declarator name: (_) @name))
  (enum_constant name: (_) @name)
] @field
