(comment) @comment
(attribute_list) @decorator

[
  (method_declaration name: (_) @name body: (_))
  (constructor_declaration name: (_) @name parameters: (_) @head)
  (destructor_declaration name: (_) @name)
  (local_function_statement name: (_) @name)
  (operator_declaration "operator" @name)
  (conversion_operator_declaration "operator" @name)
  (indexer_declaration "this" @name parameters: (_) @head)
] @function
(method_declaration name: (_) @name) @declaration
[
  (class_declaration name: (_) @name)
  (struct_declaration name: (_) @name)
  (interface_declaration name: (_) @name)
  (enum_declaration name: (_) @name)
  (record_declaration name: (_) @name)
  (delegate_declaration name: (_) @name)
  (using_directive name: (_) @name)
] @type
[(namespace_declaration name: (_) @name) (file_scoped_namespace_declaration name: (_) @name)] @module
[
  (property_declaration name: (_) @name @head)
  (event_declaration name: (_) @name @head)
  (field_declaration (variable_declaration (variable_declarator name: (_) @name)))
  (event_field_declaration (variable_declaration (variable_declarator name: (_) @name)))
  (enum_member_declaration name: (_) @name)
] @field
