[(function_signature name: (_) @name) (method_signature name: (_) @name) (abstract_method_signature name: (_) @name)] @declaration
[(abstract_class_declaration name: (_) @name) (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)] @type
(type_alias_declaration name: (_) @name) @type
[(internal_module name: (_) @name) (module name: (_) @name)] @module
(ambient_declaration "global" @name (statement_block) @body) @module
(ambient_declaration (_ (variable_declarator name: (identifier) @name) @variable))

(public_field_definition name: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(public_field_definition name: (_) @name) @field
(interface_body (property_signature name: (_) @name) @field)
(type_alias_declaration
  value: [
    (object_type (property_signature name: (_) @name) @field)
    (intersection_type (object_type (property_signature name: (_) @name) @field))
  ])
(enum_body [(property_identifier) @name @field (enum_assignment name: (_) @name) @field])
